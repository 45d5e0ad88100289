"""Positions in Parquet."""

from dcep.traces.formats._loading import preview
from dcep.traces.formats._positions import samples
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import READING_OPTIONS, Head
from dcep.traces.formats.evidence import kind_of


def recognises(head: Head) -> int:
    """Also a table of no known kind, so that reading it says which columns it lacks."""
    return 2 * (head.is_parquet and kind_of(preview(head)) in ("positions", None))


FORMAT = sampled_format("parquet", recognises, samples, *READING_OPTIONS, "coordinates")

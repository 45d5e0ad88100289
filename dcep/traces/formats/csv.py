"""Positions in delimited text."""

from dcep.traces import reading
from dcep.traces.formats._loading import preview
from dcep.traces.formats._positions import samples
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import READING_OPTIONS, Head
from dcep.traces.formats.evidence import kind_of


def recognises(head: Head) -> int:
    """Also a header that no other format claims, so that reading it says which columns it lacks."""
    if head.is_parquet:
        return 0
    kind, others = kind_of(preview(head)), (each for each in reading.formats().values() if each.name != "csv")
    unclaimed = (
        kind is None and preview(head).header_line and not any(each.recognises(head) for each in others)
    )
    return 2 if unclaimed or kind == "positions" else 0


FORMAT = sampled_format("csv", recognises, samples, *READING_OPTIONS, "coordinates")

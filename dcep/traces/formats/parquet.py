"""Positions in Parquet."""

from dcep.traces.formats._parquet import columns_of
from dcep.traces.formats._positions import samples
from dcep.traces.formats._roles import kind_of
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import PARQUET_MAGIC, TABLE_OPTIONS, Head


def recognises(head: Head) -> int:
    """Also a table of no known kind, so that reading it says which columns it lacks."""
    if not head.magic.startswith(PARQUET_MAGIC):
        return 0
    return 2 * (kind_of(columns_of(head.path), head.options) in ("positions", None))


FORMAT = sampled_format("parquet", recognises, samples, *TABLE_OPTIONS, "coordinates", "period_s")

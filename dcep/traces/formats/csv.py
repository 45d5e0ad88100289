"""Positions in delimited text, under a header."""

from dcep.traces import reading
from dcep.traces.formats._header import header_for
from dcep.traces.formats._positions import samples
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import TABLE_OPTIONS, Head


def recognises(head: Head) -> int:
    """Also a table that no other format claims, so that reading it says which columns it lacks."""
    others = (format for format in reading.formats().values() if format.name != "csv")
    unclaimed = header_for(head, None) and not any(format.recognises(head) for format in others)
    return 2 if unclaimed or header_for(head, "positions") else 0


FORMAT = sampled_format("csv", recognises, samples, *TABLE_OPTIONS, "coordinates", "period_s")

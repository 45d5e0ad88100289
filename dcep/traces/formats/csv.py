"""Positions in delimited text, under a header."""

from dcep.traces import reading
from dcep.traces.formats._header import has_header
from dcep.traces.formats._positions import samples
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import Head


def recognises(head: Head) -> int:
    """Also a table that no other format claims, so that reading it says which columns it lacks."""
    others = (format for format in reading.formats().values() if format.name != "csv")
    unclaimed = has_header(head, None) and not any(format.recognises(head) for format in others)
    return 2 * (unclaimed or has_header(head, "positions"))


FORMAT = sampled_format("csv", recognises, samples)

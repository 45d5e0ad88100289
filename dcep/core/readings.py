"""What sensors read, and what a run asks of them."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

Value = float | str

ATTRIBUTE = "value"  # which every generated reading has
PRODUCER = "producer"  # the label of the node that took a reading
X, Y, RADIUS = LOCATION = "x", "y", "radius"

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_LONG_INTEGER = re.compile(r"[-+]?[0-9]{16,300}")


def value_of(text: str) -> Value:
    """Text that spells a number is that number. A long integer, such as a tag's id, keeps every digit."""
    if _LONG_INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _NUMBER.fullmatch(text) and math.isfinite(float(text)) else text


class Reading(NamedTuple):
    id: int
    time_ns: int
    stream: str
    sequence: int  # counts its producer's readings of the stream from 0
    attributes: Mapping[str, Value]
    producer: int | None = None  # its node, where the stream has many


class Need(NamedTuple):
    """One use of an attribute."""

    stream: str
    key: str
    ordered: bool = False  # whether its size matters, and not just what it equals
    constant: Value | None = None  # that it is compared with
    quoted: bool = False  # whether that constant was written as text
    located: bool = False  # whether it is a test of overlapping locations that asks

    @property
    def numeric(self) -> bool:
        """Whether text there would be a mistake."""
        return self.ordered or (self.constant is not None and not self.quoted)


class Demand(Protocol):
    """What a workload or a reader is to supply."""

    @property
    def streams(self) -> Sequence[str]: ...

    @property
    def needs(self) -> Sequence[Need]: ...

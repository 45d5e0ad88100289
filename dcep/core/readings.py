"""What sensors read, and what a run asks of them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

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


def values_of(labels: Sequence[str]) -> list[Value]:
    """As a query compares them. But labels that spell one number, as 1.1 and 1.10 do, must stay apart."""
    values = list(map(value_of, labels))
    counts = Counter(values)
    return [
        value if counts[value] == 1 or label == str(value).removesuffix(".0") else label
        for label, value in zip(labels, values, strict=True)
    ]


class Row(Mapping[str, Value]):
    """A reading's attributes in columns that many share, in a quarter of the memory that a dict takes."""

    __slots__ = ("at", "columns")

    def __init__(self, columns: Mapping[str, Any], at: int) -> None:
        self.columns = columns  # NumPy's arrays, with NaN where a reading lacks the attribute
        self.at = at

    def get(self, key: str, default: Any = None) -> Any:
        column = self.columns.get(key)
        return default if column is None or (value := column.item(self.at)) != value else value

    def __getitem__(self, key: str) -> Value:
        value: Value = self.columns[key].item(self.at)
        if value != value:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return (key for key in self.columns if self.get(key) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves the other rows behind."""
        return dict, (dict(self),)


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

"""What every reader is given, and what it gives back."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, SupportsInt

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field

from dcep.core.movement import Floats, Movement, Odometry
from dcep.core.parts import Component
from dcep.core.settings import Number, SecondsOrInf, Settings, Text
from dcep.traces.contacts import Contacts
from dcep.traces.text import check_size, numbered_lines, opened, read_text, unpacked

MAX_MAGNITUDE = 1e12  # of a time in seconds, or a coordinate in metres
CALENDAR_S = 1e6  # a later time is a date, and no count of seconds from the start
SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12, "min": 60, "h": 3600}  # in each unit
HEAD_LINES = 1000
LAST_RESORT = 0.5  # the score of a format that takes a file only if no other does

Positive = Annotated[Number, Field(gt=0, le=MAX_MAGNITUDE)]


def _as_words(values: Any) -> Any:
    """Placeholders are kept as text, since words and NaN may be among them."""
    listed = values if isinstance(values, list | tuple) else [values]
    return [str(value) if type(value) in (int, float) else value for value in listed]


Placeholders = Annotated[list[str], BeforeValidator(_as_words)]

ROW_OPTIONS = ("decimal", "time_unit")
TABLE_OPTIONS = (*ROW_OPTIONS, "columns", "day_first")
READING_OPTIONS = (*TABLE_OPTIONS, "missing", "period_s")


class ReadOptions(Settings):
    """What a file may leave open. None lets the reader decide, or refuse and name the option."""

    format: str | None = None  # null tells it from the content
    # a table's columns by role, as {node:bus,time:seen}, or by position from 1
    columns: dict[str, Text | list[Text]] | None = None
    # what stands for no value, as [-9999] or by column {T:[-200]}; [] says that nothing does
    missing: Placeholders | dict[Text, Placeholders] | None = None
    coordinates: Literal["metres", "degrees"] | None = None  # what x and y are in
    dimensions: Literal[2, 3] | None = None  # of BonnMotion's waypoints
    day_first: bool | None = None  # whether 01/02/2026 is in February
    decimal: Literal["point", "comma"] | None = None  # the decimal mark
    time_unit: Literal["s", "ms", "us", "ns", "ps", "min", "h"] | None = None  # of times that are numbers
    period_s: Positive | None = None  # between readings without times; of a sampled contact
    # a node is absent across a longer gap; inf bridges all, and null judges by the node's own rate
    max_gap_s: Annotated[SecondsOrInf, Field(gt=0)] | None = None
    always_present: bool | None = None  # whether nodes rest before their first sample and after their last


@dataclass(frozen=True)
class Measurements:
    """A row per reading, in order of time; simultaneous ones are in the order of the file."""

    labels: tuple[str, ...]  # of the sensors
    sensor: NDArray[np.int64]
    time_s: NDArray[np.float64]
    # By names that a query can use; NaN where a reading lacks one. A wide table has just `value`.
    attributes: dict[str, NDArray[np.float64]]
    # Those that hold words, or integers too long for a float; None where a reading lacks one.
    texts: dict[str, NDArray[np.object_]] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return len(self.labels)


@dataclass(frozen=True)
class Recording:
    """What a file holds. Times are the file's own, with calendar times as Unix seconds."""

    content: Movement | Contacts | Measurements
    start_s: float
    end_s: float
    warnings: tuple[str, ...] = ()  # each counts something that was skipped or repaired
    origin: tuple[float, float] | None = None  # the latitude and longitude at (0, 0), if it was projected
    path_m: dict[str, float] | None = None  # by label, where the format's rule is not the length of the track
    format: str = ""  # filled in by `read_trace`
    odometry: Odometry | None = None  # at each corner of the movement
    radios: Movement | Contacts | None = None  # a scenario's content, less the nodes that have no radio


class Samples(NamedTuple):
    """Timed positions in any order; all finite, and in range. Each label has at least one."""

    labels: Sequence[str]
    node: NDArray[np.integer]  # indexes `labels`
    time_s: Floats
    x: Floats  # metres, or degrees of longitude
    y: Floats
    geographic: bool = False
    segment: NDArray[np.integer] | None = None  # a node is absent between samples that differ in this
    always_present: bool = False  # the format's own rule, which the options may overrule
    warnings: Sequence[str] = ()
    lone_nodes_stay: bool = False  # a node with one sample is a fixed station, there throughout
    waypoints: bool = False  # they are the corners of a path, so a long leg is meant, and no gap
    odometry: Odometry | None = None  # of each sample; only a built-in reader's is kept


@dataclass(frozen=True, eq=False)
class Head:
    """The start of a file, to tell its format by."""

    path: Path
    options: ReadOptions  # `columns` may tell what kind of table it is
    text: list[str]  # its first lines as they are, but cut to a length

    @classmethod
    def of(cls, path: Path, options: ReadOptions) -> "Head":
        with opened(path) as text:
            lines = text.read(4_000_000).split("\n", HEAD_LINES)[:HEAD_LINES]
        return cls(path, options, [line[: 2**17].lstrip("\ufeff") for line in lines])

    @cached_property
    def lines(self) -> list[str]:
        """Those that are not blank, stripped and cut to 2,000 characters."""
        return [line.strip()[:2000] for line in self.text if line.strip()]

    @property
    def is_parquet(self) -> bool:
        return self.text[0].startswith("PAR1")


class TraceFile:
    """What a reader is given. Iterating over it gives its lines that are not blank, without their ends."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path, self.options = path, options
        self.line: int | None = None  # which errors name; iterating keeps it up to date
        self.counts = Counter[str]()
        self._lines = numbered_lines(path, edges="\n")

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        for number, text in self._lines:
            if text.strip():
                self.line = number
                return text
        self.line = None
        raise StopIteration

    def text(self) -> str:
        return read_text(self.path)

    def bytes(self) -> bytes:
        pieces = []
        with unpacked(self.path) as stream:
            while piece := stream.read(2**24):
                pieces.append(piece)
                check_size(self.path, sum(map(len, pieces)))
        return b"".join(pieces)

    def warn(self, what: str) -> None:
        """Counts towards a warning such as "3 lines have no fix"."""
        self.counts[what] += 1


Row = Sequence[Any]


class TraceFormat(Component, group="format"):
    """A reader of files. Its rows are, by what it `holds`:

    positions  (node, time_s, x, y)
    contacts   (a, b, start_s, end_s)
    readings   (sensor, time_s, value), or with a dict of attributes in place of the value
    """

    holds: ClassVar[Literal["positions", "contacts", "readings"]] = "positions"
    coordinates: ClassVar[Literal["metres", "degrees"] | None] = None  # of x and y, unless the option says
    honours: ClassVar[Sequence[str]] = ()  # the options that `read` heeds; any other gets a warning
    sample: ClassVar[str] = ""  # a file for `dcep conform`, in the project or beside the class's own

    def recognises(self, head: Head) -> float:
        """Whether the file is of this format. If it never says so, the option `format` has to.

        Built-in readers go first, and grade their answers: 1 for a bare table that could be theirs, and 2 or
        more for their own marks. The highest wins, and a tie is refused.
        """
        return False

    @abstractmethod
    def read(self, file: TraceFile) -> Iterable[Row] | Samples | Recording:
        """Rows in any order, or positions as arrays. Only a built-in reader makes a Recording itself."""


def file_time(value: Any) -> Any:
    """Seconds as they are; a calendar time as Unix seconds, in UTC unless it has a zone."""
    if not isinstance(value, str):
        return value
    try:
        return float(value)
    except ValueError:
        pass
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise ValueError(f"expected seconds or a time like 2026-01-26T16:00, found {value[:40]!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def counted(counts: Mapping[str, SupportsInt]) -> tuple[str, ...]:
    """A recording's warnings, from how often each thing happened."""
    return tuple(f"{int(count):,} {text}" for text, count in counts.items() if count)


def natural_order(labels: Iterable[str]) -> list[str]:
    """The order of nodes in every trace, so that it does not depend on the order of lines: 2 before 10."""

    def key(label: str) -> tuple[list[tuple[int, str]], str]:
        parts = re.split("([0-9]+)", label)
        return [
            (len(p.lstrip("0")), p.lstrip("0")) if odd % 2 else (0, p) for odd, p in enumerate(parts)
        ], label

    return sorted(labels, key=key)


def offsets_s(time_s: Floats, start_s: float) -> Floats:
    """Unix seconds in a float are off by up to a quarter microsecond, which a window's edge would see."""
    largest_s = max(abs(start_s), np.abs(time_s).max(initial=0))
    return (time_s - start_s).round(6 if largest_s > CALENDAR_S else 9)


def node_name(path: Path) -> str:
    """The label of a file's one node, where the file gives none."""
    return Path(path.name.removesuffix(".gz")).stem

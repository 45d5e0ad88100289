"""ION's contact plans, as ionrc(5) describes them: `a contact START STOP FROM TO RATE [CONFIDENCE]`."""

import math
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from dcep.core.units import MAX_NODES
from dcep.errors import InputError
from dcep.traces.base import (
    MAX_MAGNITUDE,
    Head,
    ReadOptions,
    Recording,
    TraceFile,
    TraceFormat,
    counted,
    natural_order,
)
from dcep.traces.contacts import Contacts
from dcep.traces.text import numbered_lines

_MARK = re.compile(r"a\s+(?:contact|range)\s+[-+0-9]", re.IGNORECASE)
_MISSPELT = re.compile(r"a (?:fixed|\S+ (?:\+|[0-9]{4}/))")  # or a link of another tool's dialect
_TIME = "a time such as +60 or 2024/05/31-14:30:00"


class _Plan:
    """Follows the commands in order. Faults raise ValueError."""

    def __init__(self) -> None:
        self.nodes: set[str] = set()
        self.contacts: defaultdict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)  # one way
        self.counts: Counter[str] = Counter()
        self._reference_s, self._dated = 0.0, False  # what relative times count from
        self._seen_dated: set[bool] = set()

    def follow(self, words: list[str]) -> None:
        lowered = [word.lower() for word in words]
        match lowered:
            case ["a", "contact", _, _, _, _, _, *_]:
                self._add(*words[2:8])
            case ["a", "contact", *_]:
                raise _unexpected("'a contact START STOP FROM TO RATE'", " ".join(words))
            case ["d", "contact", _, _, _]:
                self._delete(*words[2:])
            case ["@", "0"]:  # now
                self._reference_s, self._dated = 0.0, False
            case ["@", time]:
                self._reference_s, self._dated = self._time(time)
            case ["a", "range", *_]:
                self.counts["ranges were skipped, so their light times delay nothing"] += 1
            case ["d", "contact", *_] | ["@", *_] | ["a"]:
                raise _unexpected("a whole command", " ".join(words))
            case [command, *_] if len(command) == 1 and not _MISSPELT.match(" ".join(lowered)):
                self.counts["commands that schedule no contact were skipped"] += 1
            case [command, *_] if len(command) > 1 and not self.nodes and "contact" not in lowered[:1]:
                self.counts["lines above the data were skipped"] += 1
            case _:
                raise _unexpected("a command of ION, such as 'a contact'", " ".join(words))

    def _add(
        self, start: str, stop: str, sender: str, receiver: str, rate: str, confidence: str = "1"
    ) -> None:
        self.nodes |= {sender, receiver}
        if len(self.nodes) > MAX_NODES:
            raise ValueError(f"more than the limit of {MAX_NODES:,} nodes")
        if sender == receiver:
            self.counts["loopback and registration contacts were skipped"] += 1
        elif stop == "0" or _number(rate, "a rate in bytes a second") == 0:
            self.counts["contacts are hypothetical or have no rate, and were skipped"] += 1
        else:
            (start_s, start_dated), (stop_s, stop_dated) = self._time(start), self._time(stop)
            self._seen_dated |= {start_dated, stop_dated}
            if len(self._seen_dated) > 1:
                raise ValueError(
                    "relative times stand beside dates; say when +0 is, in a line '@ DATE' above"
                )
            if stop_s < start_s:
                raise ValueError(f"the contact stops at {stop}, before it starts at {start}")
            self.contacts[sender, receiver].append((start_s, stop_s))
            doubtful = _number(confidence, "a confidence") < 1
            self.counts["contacts have a confidence below 1, and are taken as certain"] += doubtful

    def _delete(self, start: str, sender: str, receiver: str) -> None:
        if sender != receiver:
            start_s = None if start == "*" else self._time(start)[0]
            scheduled = self.contacts[sender, receiver]
            scheduled[:] = [interval for interval in scheduled if start_s not in (None, interval[0])]

    def _time(self, word: str) -> tuple[float, bool]:
        """Its seconds, and whether they are Unix seconds."""
        if "/" not in word and (word[0] == "+" or not self._dated):
            return self._reference_s + _number(word, _TIME), self._dated
        try:
            return datetime.strptime(word, "%Y/%m/%d-%H:%M:%S").replace(tzinfo=UTC).timestamp(), True
        except ValueError:
            raise _unexpected(_TIME, word) from None


def _number(word: str, expected: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not 0 <= value <= MAX_MAGNITUDE:
        raise _unexpected(expected, word)
    return value


def _unexpected(expected: str, found: str) -> ValueError:
    return ValueError(f"expected {expected}, found {found[:60]!r}")


def _read(path: Path, options: ReadOptions) -> Recording:
    plan = _Plan()
    for number, line in numbered_lines(path):
        if words := line.partition("#")[0].strip(",;").split():
            try:
                plan.follow(words)
            except ValueError as error:
                raise InputError(f"{path}:{number}: {error}") from None
    labels = natural_order(plan.nodes)
    rank = {label: index for index, label in enumerate(labels)}
    rows = {(rank[a], rank[b], *times) for (a, b), scheduled in plan.contacts.items() for times in scheduled}
    if not rows:
        raise InputError(f"{path}:1: no contacts between two nodes")
    one_way = sum((b, a, start_s, stop_s) not in rows for a, b, start_s, stop_s in rows)
    plan.counts["contacts have no equal in the other direction, and work both ways"] = one_way
    contacts = Contacts.from_intervals(labels, *zip(*rows, strict=True))
    return Recording(
        contacts, float(contacts.start_s.min()), float(contacts.end_s.max()), counted(plan.counts)
    )


class Ion(TraceFormat, kind="ion"):
    def recognises(self, head: Head) -> float:
        return 3 * any(map(_MARK.match, head.lines))

    def read(self, file: TraceFile) -> Recording:
        return _read(file.path, file.options)

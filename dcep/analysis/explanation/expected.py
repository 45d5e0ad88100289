"""A run's expected events, and which of them have given readings."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence, Set
from heapq import merge
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from dcep.archive.runlog import RunLog
from dcep.core.ids import IdSet, as_set, ends, union

Scope = tuple[int, int | None]  # a query, and a range query's range


class Expected(NamedTuple):
    id: int
    end_ns: int
    readings: Set[int]
    either: Set[int]  # those, and the readings that may stand in for them

    @property
    def has_stand_ins(self) -> bool:
        return self.either is not self.readings


def expected_events(log: RunLog) -> dict[Scope, list[Expected]]:
    """In order of time."""
    found: dict[Scope, list[Expected]] = {}
    for query, id, _, end_ns, own, others, range_id in log.table("expected").iter_rows():
        own = log.windows.ids("expected.readings", query, id) if own is None else own
        others = log.windows.ids("expected.stand_ins", query, id) if others is None else others
        readings = as_set(union([own]))
        either = as_set(union([own, others])) if others else readings
        found.setdefault((query, range_id), []).append(Expected(id, end_ns, readings, either))
    return found


class Holders:
    """Events with few readings are filed under each. The others are found by their first and last."""

    def __init__(self, expected: Iterable[Expected]) -> None:
        self._filed: dict[int, list[Expected]] = {}
        self._long: list[Expected] = []
        for each in expected:
            if isinstance(each.either, IdSet):
                self._long.append(each)
            else:
                for id in each.either:
                    self._filed.setdefault(id, []).append(each)
        spans = [ends(each.either) for each in self._long]
        self._last_so_far = list(accumulate((last for _, last in spans), max))
        self._first_from_here = list(accumulate((first for first, _ in reversed(spans)), min))[::-1]

    def of(self, readings: Set[int], until_ns: int) -> Iterator[Expected]:
        """Those that have all these readings and end by then, in order."""
        filed: Sequence[Expected] = ()
        if not isinstance(readings, IdSet):
            filed = min((self._filed.get(id, ()) for id in readings), key=len)
        first, last = ends(readings)
        places = range(bisect_left(self._last_so_far, last), bisect_right(self._first_from_here, first))
        for each in (
            merge(filed, map(self._long.__getitem__, places), key=attrgetter("id")) if places else filed
        ):
            if each.end_ns > until_ns:
                return
            if readings <= each.either:
                yield each

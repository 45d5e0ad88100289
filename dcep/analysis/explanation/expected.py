"""A run's expected events, and which of them have given readings."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from heapq import merge
from itertools import accumulate
from operator import attrgetter

from dcep.analysis.explanation.lineage import REMEMBERED_SETS
from dcep.analysis.explanation.records import Filed, rows_of
from dcep.archive.runlog import RunLog
from dcep.core.ids import LONG, IdSet, as_set, ends, union

Scope = tuple[int, int | None]  # a query, and a range query's range


@dataclass(slots=True, eq=False)
class Expected:
    """Its sets are made when they are asked for, as most events never need them."""

    id: int
    end_ns: int
    own: Collection[int]
    with_stand_ins: Collection[int]

    @property
    def readings(self) -> Set[int]:
        return _sets(self)[0]

    @property
    def either(self) -> Set[int]:
        """Those, and the readings that may stand in for them."""
        return _sets(self)[1]

    @property
    def has_stand_ins(self) -> bool:
        return self.with_stand_ins is not self.own


@lru_cache(REMEMBERED_SETS)
def _sets(expected: Expected) -> tuple[Set[int], Set[int]]:
    own = as_set(expected.own)
    return own, as_set(expected.with_stand_ins) if expected.has_stand_ins else own


def expected_events(log: RunLog) -> dict[Scope, list[Expected]]:
    """In order of time."""
    found: dict[Scope, list[Expected]] = {}
    for query, id, _, end_ns, own, others, range_id in rows_of(log.table("expected")):
        if own is None:
            own = log.windows.ids("expected.readings", query, id)
        elif len(own) > LONG:
            own = IdSet((), own)
        others = log.windows.ids("expected.stand_ins", query, id) if others is None else others
        either = union([own, others]) if others else own
        found.setdefault((query, range_id), []).append(Expected(id, end_ns, own, either))
    return found


class Holders:
    """Events with few readings are filed under each. The others are found by their first and last."""

    def __init__(self, expected: Iterable[Expected]) -> None:
        short: list[Expected] = []
        self._long: list[Expected] = []
        for each in expected:
            (self._long if isinstance(each.with_stand_ins, IdSet) else short).append(each)
        self._filed = Filed(short, [each.with_stand_ins for each in short])
        spans = [ends(each.either) for each in self._long]
        self._last_so_far = list(accumulate((last for _, last in spans), max))
        self._first_from_here = list(accumulate((first for first, _ in reversed(spans)), min))[::-1]

    def of(self, readings: Set[int], until_ns: int) -> Iterator[Expected]:
        """Those that have all these readings and end by then, in order."""
        first, last = ends(readings)
        filed: Sequence[Expected] = ()
        if not isinstance(readings, IdSet):
            filed = min(map(self._filed.of, {first, last}), key=len)
        places = range(bisect_left(self._last_so_far, last), bisect_right(self._first_from_here, first))
        for each in (
            merge(filed, map(self._long.__getitem__, places), key=attrgetter("id")) if places else filed
        ):
            if each.end_ns > until_ns:
                return
            if readings <= each.either:
                yield each

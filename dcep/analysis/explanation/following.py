"""Follows an expected event's readings up the operator tree, to where it was lost."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from dcep.analysis.explanation.causes import Cause, Loss
from dcep.analysis.explanation.circuits import APPLICATION, Circuit, Operator
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.lineage import Item
from dcep.analysis.explanation.losses import Losses
from dcep.analysis.explanation.range_losses import RangeLosses
from dcep.analysis.explanation.stops import Reach, Stop, Stops
from dcep.analysis.explanation.upsets import Upsets, equal_events
from dcep.core.units import NEVER


class Expected(NamedTuple):
    id: int
    end_ns: int
    readings: frozenset[int]
    stand_ins: frozenset[int]


class _Halt(NamedTuple):
    """Equal events, from replicas or generations, that went into nothing right at an operator."""

    readings: frozenset[int]
    stops: list[Stop]


class Follower:
    def __init__(
        self, evidence: Evidence, circuit: Circuit, expected: Sequence[Expected], notified_ns: dict[int, int]
    ) -> None:
        self._lineage = evidence.lineage
        self._circuit = circuit
        self._expected = expected
        self._notified_ns = notified_ns
        self._stops = Stops(circuit, evidence.lineage, evidence.journeys, notified_ns)
        self._losses = (Losses if circuit.range_id is None else RangeLosses)(evidence, circuit)
        self.upsets = Upsets(evidence, circuit, self._stops, self._losses)
        self._leaves = Counter(circuit.tree[APPLICATION].streams)
        self._operators_over = cache(self._find_operators_over)
        # A reading is in as many windows as a window has readings.
        self._at_leaf = cache(lambda id, leaf: self._halt([self._lineage.items[id]], leaf))
        self._holding: dict[int, list[Expected]] = {}
        self._wrong: dict[int, bool] = {}

    def loss_of(self, expected: Expected) -> Loss:
        stops = [halt.stops for halt in self._halts(expected)]
        furthest = [each[-1] for each in stops]
        mismatched = [stop for stop in furthest if stop.match and self._upset(stop)]
        lost = _decisive(furthest, expected.end_ns, mismatched)
        waiting = [stop for stop in furthest if stop.reach is Reach.WAITING]
        # Each replica may have had a part of it.
        partly = (stop for each in stops for stop in each[:-1] if stop.reach <= Reach.WAITING)
        first = min([*(lost or waiting), *mismatched] or partly, key=_order, default=None)
        if first and first.match:
            match = first.match
            text = (
                f"{{item}} went into event {match.id} at {{place}}, which is no part of any expected event."
            )
            if first.operator == APPLICATION:
                text = "{item} reached {place}, and is no expected event."
            return self._losses.at(first, Cause.WRONG_MATCH, text, self._upset(first))
        return self._losses.of(first) if first else self._knock_on(expected, furthest)

    def _upset(self, stop: Stop) -> Loss | None:
        """What made its match a wrong one, if it is."""
        assert stop.match
        return self.upsets.last(stop.operator, stop.match.end_ns) if self.is_wrong(stop.match) else None

    def _knock_on(self, expected: Expected, stops: list[Stop]) -> Loss:
        """Nothing of its own was lost, yet its operators did not find it."""
        for stop in sorted(stops, key=lambda stop: (stop.discard == "filtered", stop.order)):
            if behind := self.upsets.last(stop.operator, expected.end_ns):
                text = f"{{item}} came to {{place}}, and found no match ({stop.discard or 'used otherwise'})."
                return self._losses.at(stop, Cause.KNOCK_ON, text, behind)
        if behind := self.upsets.last(APPLICATION, expected.end_ns):
            return Loss(
                Cause.KNOCK_ON, expected.end_ns, self._circuit.sink, "Its match was not made.", behind=behind
            )
        return Loss(Cause.UNKNOWN, expected.end_ns, None, "The log shows no loss that it could follow from.")

    def holding(self, event: Item) -> list[Expected]:
        """The expected events that have all its readings."""
        readings = self._lineage.readings(event)
        fewest = min(map(self.with_reading, readings), key=len, default=[])
        return [
            each for each in fewest if readings <= each.readings or readings <= each.readings | each.stand_ins
        ]

    def with_reading(self, reading: int) -> list[Expected]:
        if not self._holding:
            for each in self._expected:
                for id in each.readings | each.stand_ins:
                    self._holding.setdefault(id, []).append(each)
        return self._holding.get(reading, [])

    def is_wrong(self, event: Item) -> bool:
        if event.id not in self._wrong:
            self._wrong[event.id] = not self.holding(event)
        return self._wrong[event.id]

    def _find_operators_over(self, streams: frozenset[str]) -> list[tuple[Operator, bool]]:
        """Children first, each with whether one event of its own must hold all readings of its streams."""
        return [
            (
                each,
                not each.repeated
                and all(self._leaves[stream] == count for stream, count in Counter(each.streams).items()),
            )
            for each in self._circuit.tree.values()
            if each.id != APPLICATION and not streams.isdisjoint(each.streams)
        ]

    def _halts(self, expected: Expected) -> list[_Halt]:
        lineage, by_stream = self._lineage, defaultdict(list)
        for id in sorted(expected.readings | expected.stand_ins):
            by_stream[lineage.streams[id]].append(lineage.items[id])
        inputs: defaultdict[int, list[Item]] = defaultdict(list)  # by the operator that they were made for
        halts: defaultdict[int, list[_Halt]] = defaultdict(list)  # below each operator
        if not self._circuit.tree[APPLICATION].children:  # readings are merely forwarded to it
            inputs[APPLICATION] = [reading for own in by_stream.values() for reading in own]
        for operator, alone in self._operators_over(frozenset(by_stream)):
            own = by_stream[operator.stream] if operator.stream else inputs[operator.id]
            made = [
                each
                for each in lineage.made_of({item.id for item in own})
                if self._circuit.made(each, operator.id)
            ]
            if made and alone and not expected.stand_ins:
                count = sum(len(by_stream.get(stream, ())) for stream in set(operator.streams))
                made = [each for each in made if len(lineage.readings(each)) == count]
            covered = set[int]().union(*map(lineage.readings, made))
            left = [each for each in own if not lineage.readings(each) <= covered] if made else own
            still = [halt for halt in halts[operator.id] if not halt.readings <= covered]
            still += self._as_halts(left, operator.id)
            if operator.kind == "or" and made and expected.stand_ins:  # one alternative is enough
                times_ns = {each.end_ns for each in made}
                still = [
                    halt for halt in still if operator.repeated and halt.stops[0].item.end_ns not in times_ns
                ]
            halts[operator.parent] += still
            inputs[operator.parent] += made
        # An event that was notified stands for another expected one with the same readings, or is a part.
        unheard = [each for each in inputs[APPLICATION] if each.id not in self._notified_ns]
        return halts[APPLICATION] + self._as_halts(unheard or inputs[APPLICATION], APPLICATION)

    def _as_halts(self, items: Iterable[Item], operator: int) -> list[_Halt]:
        if self._circuit.tree[operator].stream:
            return [self._at_leaf(reading.id, operator) for reading in items]
        return [self._halt(copies, operator) for copies in equal_events(self._lineage, items).values()]

    def _halt(self, copies: list[Item], operator: int) -> _Halt:
        return _Halt(self._lineage.readings(copies[0]), self._stops.of(copies, operator))


def _decisive(stops: list[Stop], due_ns: int, mismatched: list[Stop]) -> list[Stop]:
    """Those that were lost. An operator may drop a part only after the rest was lost, or wrongly matched."""
    lost = [stop for stop in stops if stop.reach < Reach.WAITING]
    mismatch_ns = min((stop.time_ns for stop in mismatched), default=NEVER)
    timely = [stop for stop in lost if not stop.held or stop.time_ns <= due_ns]
    return timely or [stop for stop in lost if stop.time_ns <= mismatch_ns]


def _order(stop: Stop) -> tuple[int, ...]:
    return stop.order

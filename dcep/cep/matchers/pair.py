"""`A & B` and `A <> B`"""

import math
from collections.abc import Iterator

from dcep.cep.events import Event
from dcep.cep.matchers.base import Test
from dcep.cep.matchers.waiting import Joining, Waiting
from dcep.cep.needs import RADIUS, X, Y
from dcep.cep.policies import Match

_ROUNDING_M = 1e-9  # so that discs which touch on paper do in floats


class Pair(Joining):
    def prepare(self) -> None:
        conditions, (left, right) = self.operator.conditions, (each.names for each in self.operator.inputs)
        self.waiting = [Waiting(conditions, left, right), Waiting(conditions, right, left)]
        self._test = Test(conditions, self.budget)

    def feed(self, side: int, event: Event) -> list[Match]:
        self.expire(event.end_ns)
        self.budget.earn()
        others = self.waiting[1 - side]
        matches: list[Match] = []
        for partner in self.selection.partners(others.for_partners(event), lambda e: self.fit(e, event)):
            self.budget.match(2)
            matches.append((partner, event))
        for match in matches:
            if self.consumption.spends(match, 0):
                others.remove(match[0])
        if not any(self.consumption.spends(match, 1) for match in matches):
            self.keep(side, event)
        return matches

    def fit(self, partner: Event, event: Event) -> bool:
        if event.end_ns - partner.start_ns <= self.window_ns and self._test(partner, event):
            return True
        self.budget.try_one()
        return False


class Overlap(Pair):
    """A reading's location is a disc, and a match's is the union of its readings'."""

    def fit(self, partner: Event, event: Event) -> bool:
        if not super().fit(partner, event):
            return False
        discs = set(_discs(event))
        for x, y, radius in set(_discs(partner)):
            for other_x, other_y, other_radius in discs:
                if math.hypot(x - other_x, y - other_y) <= radius + other_radius + _ROUNDING_M:
                    return True
                self.budget.try_one()
        return False


def _discs(event: Event) -> Iterator[tuple[float, float, float]]:
    for reading in event.behind():
        attributes = reading.attributes
        if X in attributes and Y in attributes:
            yield float(attributes[X]), float(attributes[Y]), float(attributes.get(RADIUS, 0))

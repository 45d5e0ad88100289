"""The matcher of an operator that has a `step`."""

from collections.abc import Iterable
from typing import Any

from dcep.cep.connectives import Operand
from dcep.cep.events import DiscardCause, Event
from dcep.cep.matchers.base import Test
from dcep.cep.matchers.joins import Joining, Waiting
from dcep.cep.policies import Match
from dcep.core.parts import fault

Shown = dict[Operand, tuple[int, Event]]  # with their sides, in order of event time


class Stepper(Joining):
    """The operator's state is the events that wait here, so it is copied, charged and shed as any other."""

    def prepare(self) -> None:
        self.waiting = [Waiting((), input, frozenset()) for input in self.operator.inputs]
        self._test = Test(self.operator.conditions, self.budget)

    def feed(self, side: int, event: Event) -> list[Match]:
        self.budget.earn()
        self.budget.try_many(self.partial_count())
        keys, shown = self.part.attributes(), Shown()
        kept: tuple[list[Operand], list[Operand]] = [], []
        for its_side, old in sorted(self.partial(), key=lambda each: each[1].end_ns):
            if event.end_ns - old.start_ns > self.window_ns:
                self.waiting[its_side].remove(old)
                self.discard(old, DiscardCause.EXPIRED)
            else:
                shown[operand := Operand(old, keys, self.budget)] = its_side, old
                kept[its_side].append(operand)
        shown[new := Operand(event, keys, self.budget)] = side, event
        matches = self._matches(self.part.step(side, new, kept), shown, new)
        staying = self._staying(kept, shown)
        used = {each for match in matches for each in match}
        for operand, (its_side, old) in shown.items():
            if operand not in staying:
                self.waiting[its_side].remove(old)
                if old not in used:
                    self.discard(old, DiscardCause.UNMATCHED)
        if new in staying:
            self.keep(side, event)
        return matches

    def _matches(self, answer: object, shown: Shown, new: Operand) -> list[Match]:
        if not isinstance(answer, Iterable):
            raise fault(self.part, "step", f"expected a list of matches, found {answer!r:.60}")
        ranks, matches = {operand: rank for rank, operand in enumerate(shown)}, list[Match]()
        for given in answer:
            if not (isinstance(given, list | tuple) and new in given and _are_among(given, shown)):
                what = "expected each match to be a list of the new event and any that were kept"
                raise fault(self.part, "step", what)
            match = tuple(shown[each][1] for each in sorted(set(given), key=ranks.__getitem__))
            if self._test(*match):
                self.budget.match(len(match))
                matches.append(match)
            else:
                self.budget.try_one()
        return matches

    def _staying(self, kept: tuple[list[Operand], list[Operand]], shown: Shown) -> set[Operand]:
        for side, own in enumerate(kept):
            if not _are_among(own, shown) or any(shown[each][0] != side for each in own):
                raise fault(self.part, "step", f"expected only the events of side {side} in kept[{side}]")
        return {*kept[0], *kept[1]}


def _are_among(things: Iterable[Any], shown: Shown) -> bool:
    return all(isinstance(each, Operand) and each in shown for each in things)

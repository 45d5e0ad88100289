"""`A -> B`, with whatever is negated or repeated between the two."""

from collections.abc import Iterable, Iterator
from functools import partial

from dcep.cep.conditions import owners
from dcep.cep.events import DiscardCause, Event
from dcep.cep.matchers.base import Test
from dcep.cep.matchers.joins import Joining, Waiting
from dcep.cep.operators import Role
from dcep.cep.policies import SELECTIONS, Match


class Sequence(Joining):
    """An event of the last input closes a match, from those that wait. Nothing later can come before it.

    The first input opens the match, unless it is the repeated one. The last may be that too.
    """

    def prepare(self) -> None:
        inputs, conditions = self.operator.inputs, self.operator.conditions
        roles = [input.role for input in inputs]
        self._last = len(inputs) - 1
        self._opens = roles[0] is Role.PLAIN
        self._repeated = roles.index(Role.REPEATED) if Role.REPEATED in roles else None
        self._absent = [side for side, role in enumerate(roles) if role is Role.ABSENT]
        self._repetition = SELECTIONS[self.operator.rules.repetition]

        # A condition says which events negate, else which ones repeat, else which one opens.
        precedence = [*self._absent, *([] if self._repeated is None else [self._repeated]), 0]
        about = [next(s for s in precedence if owners(each) & inputs[s].names) for each in conditions]
        by_side = [
            [c for c, s in zip(conditions, about, strict=True) if s == side] for side in range(len(roles))
        ]
        ends = inputs[-1].names | (inputs[0].names if self._opens else frozenset())
        self._tests = [Test(own, self.budget) for own in by_side]
        self.waiting = [Waiting(own, input, ends) for own, input in zip(by_side, inputs, strict=True)]
        # Whether an opener that was negated once is negated for every later event too.
        self._negation_lasts = (
            self._repeated is None
            and inputs[-1].instant
            and not any(owners(each) & inputs[-1].names for side in self._absent for each in by_side[side])
        )
        self._negated: list[Event] = []

    def feed(self, side: int, event: Event) -> list[Match]:
        self.expire(event.end_ns)
        self.budget.earn()
        if side and self._opens and not self.waiting[0].events:
            self.discard(event, DiscardCause.UNMATCHED)
            return []
        matches: list[Match] = []
        if side != self._last:
            self.keep(side, event)
        else:
            matches = (
                self._close(event) if self._repeated is None else self._close_repeating(event, self._repeated)
            )
            if side == self._repeated:
                if not any(self.consumes(match, len(match) - 1) for match in matches):
                    self.keep(side, event)
            elif not matches:
                self.discard(event, DiscardCause.UNMATCHED)
        if self._opens and (self._absent or self._repeated):
            self._drop_the_useless()
        return matches

    def settles(self, side: int, event: Event) -> bool:
        """Openers that are missing come after the first that fits."""
        if side != 1 or len(self.waiting) != 2 or self._repeated is not None:
            return False
        self.budget.earn()
        openers = self.waiting[0].for_partners(event) if self.operator.rules.selection == "first" else ()
        return any(self._fit(event, opener) for opener in openers)

    def _close(self, closer: Event) -> list[Match]:
        openers = self.waiting[0]
        matches: list[Match] = []
        for opener in self.selection.partners(openers.for_partners(closer), partial(self._fit, closer)):
            self.budget.match(2)
            matches.append((opener, closer))
        for match in matches:
            if self.consumes(match, 0):
                openers.remove(match[0])
        return matches

    def _close_repeating(self, closer: Event, repeated: int) -> list[Match]:
        if repeated != self._last and not self.waiting[repeated].events:
            return []
        heads: Iterable[Match] = [()]
        if self._opens:
            heads = zip(
                self.selection.partners(self.waiting[0].for_partners(closer), partial(self._fit, closer))
            )
        matches = []
        for head in heads:
            for match in self._with_runs(head, closer):
                self.budget.match(len(match))
                matches.append(match)
        for match in matches:
            for index, event in enumerate(match[:-1]):
                if self.consumes(match, index):
                    self.waiting[repeated if index else 0].remove(event)
        return matches

    def _fit(self, closer: Event, opener: Event) -> bool:
        if (
            opener.end_ns < closer.start_ns
            and closer.end_ns - opener.start_ns <= self.window_ns
            and self._tests[0](opener, closer)
        ):
            if self._repeated is not None:
                return any(self._with_runs((opener,), closer))
            if not self._absent or not self._is_negated((opener, closer)):
                return True
            if self._negation_lasts:
                self._negated.append(opener)
        self.budget.try_one()
        return False

    def _with_runs(self, head: Match, closer: Event) -> Iterator[Match]:
        assert self._repeated is not None
        test, closer_repeats = self._tests[self._repeated], self._repeated == self._last
        after_ns = head[0].end_ns if head else closer.end_ns - self.window_ns - 1
        between = self._between(self._repeated, after_ns, closer.start_ns, (*head, closer))
        events = tuple(between)[::-1]
        if closer_repeats:
            if not test(*head, closer):
                return
            runs: Iterable[Match] = (
                r[:-1] for r in self._repetition.runs((*events, closer)) if self._ends(r, closer)
            )
        else:
            runs = self._repetition.runs(events) if events else ()
        for run in runs:
            if not self._is_negated(match := (*head, *run, closer)):
                yield match
            else:
                self.budget.try_one()

    def _ends(self, run: Match, closer: Event) -> bool:
        self.budget.try_one()
        return run[-1] is closer

    def _is_negated(self, match: Match) -> bool:
        for side in self._absent:
            if self._repeated is not None and side < self._repeated:  # then it ends at the first repetition
                gap = match[0].end_ns, min(event.start_ns for event in match[1:])
            else:
                gap = match[-2].end_ns, match[-1].start_ns
            if any(self._between(side, *gap, match)):
                return True
        return False

    def _between(self, side: int, after_ns: int, before_ns: int, others: Match) -> Iterator[Event]:
        """That side's events that lie strictly between and pass its conditions, the newest first."""
        for event in reversed(self.waiting[side].for_partners(*others)):
            if event.end_ns <= after_ns:
                return
            self.budget.try_one()
            if after_ns < event.start_ns and event.end_ns < before_ns and self._tests[side](*others, event):
                yield event

    def _drop_the_useless(self) -> None:
        """Keeps the state small without a window, too: nothing that precedes every opener lies between."""
        openers = self.waiting[0]
        while self._negated:
            openers.remove(opener := self._negated.pop())
            self.discard(opener, DiscardCause.NEGATED)
        oldest = next(iter(openers.events), None)
        for waiting in self.waiting[1:]:
            while (event := next(iter(waiting.events), None)) and not (
                oldest and oldest.end_ns < event.start_ns
            ):
                waiting.remove(event)
                self.discard(event, DiscardCause.UNMATCHED)

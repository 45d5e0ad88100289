"""A gate keeps an operator's events on its node until a request shows that they are wanted."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter

from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.events import DiscardCause, Event
from dcep.cep.limits import Budget, Limits
from dcep.cep.matchers.base import Discard, Test
from dcep.cep.pulls import Chain, Pull, Request
from dcep.core.units import NEVER

_END = attrgetter("end_ns")


class Gate(ABC):
    """It sends each event at most once."""

    UNWANTED: DiscardCause

    def __init__(self, discard: Discard, is_open: bool) -> None:
        self.held: list[Event] = []  # in order
        self._discard = discard
        self._chain = Chain()
        self._open_ns = NEVER if is_open else NO_PROGRESS
        self._told_ns = NO_PROGRESS
        self._asked = False  # since it last looked at what it holds

    def hear(self, request: Request) -> None:
        for each in self._chain.take(request):
            self._open_ns = each.open_ns if each.closes else max(self._open_ns, each.open_ns)
            self._asked = True
            self._note(each)

    def passed(self, events: Sequence[Event], progress_ns: int) -> tuple[list[Event], int]:
        """Of its operator's new events and progress, and of what it holds: what goes on now."""
        if self._asked:
            events, self.held, self._asked = [*self.held, *events], [], False
        sent: list[Event] = []
        for event in events:
            (sent if self._wants(event) else self.held).append(event)
        if past := bisect_right(self.held, self._past_ns(), key=_END):
            for event in self.held[:past]:
                self._discard(event, self.UNWANTED)
            del self.held[:past]
        self._forget(progress_ns)
        self._told_ns = max(self._told_ns, min(progress_ns, max(self._open_ns, self._settled_ns())))
        return sent, self._told_ns

    def empty(self, cause: DiscardCause) -> None:
        for event in self.held:
            self._discard(event, cause)
        self.held.clear()

    @abstractmethod
    def _note(self, request: Request) -> None: ...

    @abstractmethod
    def _wants(self, event: Event) -> bool: ...

    @abstractmethod
    def _forget(self, progress_ns: int) -> None:
        """What was asked about the times until then."""

    def _settled_ns(self) -> int:
        """The progress that it may tell."""
        return self._chain.horizon_ns

    @abstractmethod
    def _past_ns(self) -> int:
        """No later request will want an event of this time or earlier."""


class Fit:
    """Whether a trigger and a pulled event are of one group, and meet their operator's conditions."""

    def __init__(self, pull: Pull) -> None:
        self._pull, self._budget = pull, Budget(pull.operator, Limits())
        self._test = Test(pull.operator.conditions, self._budget)

    def __call__(self, trigger: Event, event: Event) -> bool:
        self._budget.earn()
        group_of = self._pull.operator.group_of
        return group_of(trigger) == group_of(event) and self._test(trigger, event)


class PullGate(Gate):
    """It sends what may match a trigger."""

    UNWANTED = DiscardCause.NOT_PULLED

    def __init__(self, pull: Pull, discard: Discard, is_open: bool) -> None:
        super().__init__(discard, is_open)
        self._pull, self._tested = pull, pull.is_tested
        self._fits = Fit(pull)
        self._windows: list[tuple[int, int, Event]] = []
        self._reach_ns = NO_PROGRESS  # of all windows so far

    def _note(self, request: Request) -> None:
        for trigger in request.triggers:
            from_ns, until_ns = self._pull.window(trigger)
            self._windows.append((from_ns, until_ns, trigger))
            self._reach_ns = max(self._reach_ns, until_ns)

    def _wants(self, event: Event) -> bool:
        return event.end_ns <= self._open_ns or any(
            from_ns <= event.end_ns <= until_ns and (not self._tested or self._fits(trigger, event))
            for from_ns, until_ns, trigger in self._windows
        )

    def _forget(self, progress_ns: int) -> None:
        self._windows = [window for window in self._windows if window[1] > progress_ns]

    def _settled_ns(self) -> int:
        """Without a test, a window takes all, and so nothing need ever be sent behind the progress."""
        return self._chain.horizon_ns if self._tested else max(self._reach_ns, self._past_ns())

    def _past_ns(self) -> int:
        horizon_ns = self._chain.horizon_ns
        return NEVER if horizon_ns == NEVER else horizon_ns - self._pull.before_ns


class SkipGate(Gate):
    """Below `|`: it sends what is no alternative of an event that has fired."""

    UNWANTED = DiscardCause.MERGED

    def __init__(self, discard: Discard) -> None:
        super().__init__(discard, is_open=True)
        self._skipped: set[int] = set()

    def _note(self, request: Request) -> None:
        self._skipped.update(request.skipped)

    def _wants(self, event: Event) -> bool:
        return event.end_ns <= self._past_ns() and event.end_ns not in self._skipped

    def _past_ns(self) -> int:
        return max(self._open_ns, self._chain.horizon_ns)

    def _forget(self, progress_ns: int) -> None:
        oldest_ns = min(progress_ns + 1, self.held[0].end_ns) if self.held else progress_ns + 1
        self._skipped = {time_ns for time_ns in self._skipped if time_ns >= oldest_ns}

"""An unordered `|` finds an input that only repeats the other, and has it leave such events out."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.pulls import Chain, Request
from dcep.core.units import NEVER, SECOND

FIRST_STREAK = 3  # of repeats, after which an input waits; it doubles whenever that proves wrong
MAX_WAIT_NS = 120 * SECOND  # beside the time for which events are under way
MAX_TIMES = 256  # in a request

Requests = Iterator[tuple[int, Request]]  # each with its side


@dataclass
class _Input:
    unrepeated: deque[int] = field(default_factory=deque)  # times that the other input may yet bring too
    latest_ns: int = NO_PROGRESS
    streak: int = 0  # of its events in a row that the other has brought too
    since_ns: int = NEVER  # the first of those
    behind: int = 0  # how many of them came second
    asked_ns: int = NO_PROGRESS


class Skipper:
    """The input waits to be told the times that have fired, for as long again as it has been of no use.

    Where its parent has it wait, both of its inputs do, and it passes that one's requests on.
    """

    def __init__(self) -> None:
        self.due_ns = NEVER  # of its next request
        self._inputs = _Input(), _Input()
        self._side: int | None = None  # that waits
        self._needed = FIRST_STREAK
        self._fired: list[int] = []  # since its last request
        self._lag_ns = 0  # of its latest event
        self._was_silent = False  # the other input, at the last request
        self._chain, self._is_led = Chain(), False
        self._ended = [False, False]  # an input that has will repeat nothing, and needs no request

    def note(self, side: int, time_ns: int, fired: bool, now_ns: int) -> Requests:
        """Of each event that it takes."""
        own, other = self._inputs[side], self._inputs[1 - side]
        self._lag_ns, own.latest_ns = now_ns - time_ns, max(own.latest_ns, time_ns)
        while other.unrepeated and other.unrepeated[0] <= time_ns:
            if other.unrepeated.popleft() < time_ns:
                yield from self._prove_useful(1 - side)
        if fired:
            if time_ns < other.latest_ns:
                yield from self._prove_useful(side)
            elif self._side != 1 - side and not self._is_led:
                own.unrepeated.append(time_ns)
            if self._side == 1 - side:
                self._fired.append(time_ns)
                if len(self._fired) == MAX_TIMES:
                    yield from self.poll(now_ns)
        elif self._side is None and not self._is_led and not any(self._ended):
            own.behind += 1
            for each in self._inputs:
                each.streak, each.since_ns = each.streak + 1, min(each.since_ns, time_ns)
            if own.streak >= self._needed and (own.behind >= other.behind or other.streak < self._needed):
                self._side, self._was_silent = side, False
                self._wait(now_ns)
                yield self._request(side, Request(until_ns=now_ns, open_ns=now_ns, closes=True))

    def _prove_useful(self, side: int) -> Requests:
        if side == self._side:
            yield from self._open()
        elif self._side is None:
            own = self._inputs[side]
            own.streak, own.since_ns, own.behind = 0, NEVER, 0

    def poll(self, now_ns: int) -> Requests:
        """If the other input is silent, its path may be broken; if it stays so, it may have stopped."""
        if self._side is None or (self._was_silent and not self._fired):
            yield from self._open()
            return
        self._was_silent = not self._fired
        self._wait(now_ns)
        if self._fired:
            yield self._request(self._side, Request(until_ns=max(self._fired), skipped=self._taken()))

    def finish(self, ended: list[bool]) -> Requests:
        """`ended` says which inputs have."""
        self._ended = ended
        if self._side is not None and ended[1 - self._side]:
            yield from self._open()

    def follow(self, request: Request) -> Requests:
        for each in self._chain.take(request):
            waiting, own = self._side, self._taken()
            self._is_led = each.open_ns < NEVER
            self._start_over()
            for side in (side for side in (0, 1) if not self._ended[side]):
                yield self._request(side, each._replace(skipped=each.skipped + own * (side == waiting)))

    def _wait(self, now_ns: int) -> None:
        assert self._side is not None
        useless_ns = now_ns - self._inputs[self._side].since_ns
        self.due_ns = now_ns + min(max(useless_ns, SECOND), MAX_WAIT_NS + self._lag_ns)

    def _open(self) -> Requests:
        if (side := self._side) is not None:
            self._needed *= 2
            self._start_over()
            yield self._request(side, Request(open_ns=NEVER, skipped=self._taken()))

    def _start_over(self) -> None:
        self._side, self.due_ns = None, NEVER
        self._inputs = _Input(asked_ns=self._inputs[0].asked_ns), _Input(asked_ns=self._inputs[1].asked_ns)

    def _taken(self) -> tuple[int, ...]:
        fired, self._fired = self._fired, []
        return tuple(fired)

    def _request(self, side: int, request: Request) -> tuple[int, Request]:
        own = self._inputs[side]
        after_ns, own.asked_ns = own.asked_ns, max(request.until_ns, own.asked_ns + 1)
        return side, request._replace(after_ns=after_ns, until_ns=own.asked_ns)

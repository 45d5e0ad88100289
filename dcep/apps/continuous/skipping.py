"""An unordered `|` finds an input that only repeats what it has had, and has that leave such events out."""

from collections.abc import Iterator

from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.pulls import Chain, Request
from dcep.core.units import NEVER, SECOND

FIRST_STREAK = 4  # of repeats, after which an input waits; it doubles whenever that proves wrong
MAX_WAIT_NS = 120 * SECOND
MAX_TIMES = 256  # in a request

Requests = Iterator[tuple[int, Request]]  # each with its side


class Skipper:
    """The input waits to be told the times that have fired, for half as long as it has been of no use.

    Where its parent has it wait, all of its inputs do, and it passes that one's requests on.
    """

    def __init__(self) -> None:
        self.due_ns = NEVER  # of its next request
        self._side: int | None = None  # that waits
        self._streaks: list[list[int]] = [[], []]  # by side: when its latest repeats in a row came
        self._needed = FIRST_STREAK
        self._fired: list[int] = []  # since its last request
        self._asked_ns = [NO_PROGRESS] * 2
        self._chain, self._is_led = Chain(), False

    def note(self, side: int, time_ns: int, fired: bool, now_ns: int) -> Requests:
        """Of each event that it takes."""
        streak = self._streaks[side]
        if fired:
            streak.clear()
            if side == self._side:
                yield from self._open()
            elif self._side is not None:
                self._fired.append(time_ns)
                if len(self._fired) == MAX_TIMES:
                    yield from self.poll(now_ns)
        elif self._side is None and not self._is_led:
            streak.append(now_ns)
            if len(streak) >= self._needed:
                self._side = side
                self._wait(now_ns)
                yield self._request(side, Request(until_ns=now_ns, open_ns=now_ns, closes=True))

    def poll(self, now_ns: int) -> Requests:
        """With nothing to tell, the other input may have failed."""
        if self._side is not None and self._fired:
            self._wait(now_ns)
            yield self._request(self._side, Request(until_ns=max(self._fired), skipped=self._taken()))
        else:
            yield from self._open()

    def finish(self, ended: list[bool]) -> Requests:
        """`ended` says which inputs have."""
        if self._side is not None and ended[1 - self._side]:
            yield from self._open()

    def follow(self, request: Request) -> Requests:
        for each in self._chain.take(request):
            waiting, own = self._side, self._taken()
            self._is_led, self._side, self.due_ns = each.open_ns < NEVER, None, NEVER
            for side in 0, 1:
                self._streaks[side].clear()
                yield self._request(side, each._replace(skipped=each.skipped + own * (side == waiting)))

    def _wait(self, now_ns: int) -> None:
        assert self._side is not None
        self.due_ns = now_ns + min(max((now_ns - self._streaks[self._side][0]) // 2, SECOND), MAX_WAIT_NS)

    def _open(self) -> Requests:
        if self._side is not None:
            side, self._side, self.due_ns = self._side, None, NEVER
            self._needed *= 2
            self._streaks[side].clear()
            yield self._request(side, Request(open_ns=NEVER, skipped=self._taken()))

    def _taken(self) -> tuple[int, ...]:
        fired, self._fired = self._fired, []
        return tuple(fired)

    def _request(self, side: int, request: Request) -> tuple[int, Request]:
        after_ns = self._asked_ns[side]
        self._asked_ns[side] = until_ns = max(request.until_ns, after_ns + 1)
        return side, request._replace(after_ns=after_ns, until_ns=until_ns)

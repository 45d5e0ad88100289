"""The timers of a run, on SimPy's clock."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

import simpy
from simpy.events import NORMAL

from dcep.core.units import NEVER

Action = Callable[[], None]


class Timer(simpy.Event):
    """SimPy's timeout with no more than it needs, as a run sets one or two for each message."""

    __slots__ = "action", "arguments", "awaited", "callbacks"
    _ok = True

    def __init__(self, callbacks: Any, action: Callable[..., object], arguments: tuple[Any, ...]) -> None:
        self.callbacks, self.action, self.arguments = callbacks, action, arguments
        self.awaited = True


class Scheduler:
    """Timers of one instant ring in the order in which they were set. The run lasts while any is awaited."""

    def __init__(self) -> None:
        self._env = simpy.Environment()
        self.now = 0  # the network moves it on between SimPy's events
        self.awaited = 0
        self.horizon_ns = NEVER
        self.when_over: dict[Action, None] = {}  # called as the run ends
        self.next_ns: Callable[[], Any] = self._env.peek  # infinite if there is no timer
        self.step = self._env.step
        self._callbacks = (self._ring,)

    def after(self, delay_ns: int, action: Callable[..., object], *arguments: Any) -> Timer:
        if (delay_ns := delay_ns + self.now - self._env.now) < 0:  # type: ignore[assignment]
            raise ValueError("a timer cannot ring in the past")
        timer = Timer(self._callbacks, action, arguments)
        self._env.schedule(timer, NORMAL, delay_ns)
        self.awaited += 1
        return timer

    def _ring(self, timer: Timer) -> None:
        if timer.awaited:
            timer.awaited = False
            self.awaited -= 1
        timer.action(*timer.arguments)

    def daemon(self, delay_ns: int, action: Callable[..., object], *arguments: Any) -> None:
        """As `after`, if the run lasts that long for other reasons."""
        self.stop_awaiting(self.after(delay_ns, action, *arguments))

    def stop_awaiting(self, timer: Timer) -> None:
        """It still rings, if the run lasts."""
        if timer.awaited:
            timer.awaited = False
            self.awaited -= 1

    def process(self, delays_ns: Iterable[int]) -> None:
        """Runs a generator from time 0, which yields how long to sleep."""

        def timeouts() -> Generator[Timer, None, None]:
            yield from map(self._env.timeout, delays_ns)

        self.awaited += 1
        self._env.process(timeouts()).callbacks.append(self._end_process)

    def _end_process(self, process: simpy.Event) -> None:
        self.awaited -= 1

    def end_by(self, time_ns: int) -> None:
        self.horizon_ns = min(self.horizon_ns, time_ns)

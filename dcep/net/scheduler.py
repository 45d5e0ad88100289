"""The timers of a run, on SimPy's clock."""

from collections.abc import Callable, Generator, Iterable
from typing import Any

import simpy

from dcep.core.units import NEVER

Action = Callable[[], None]
Timer = simpy.Timeout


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

    def after(self, delay_ns: int, action: Callable[..., object], *arguments: Any) -> Timer:
        timer = Timer(self._env, self.now - self._env.now + delay_ns, (action, arguments))
        timer.callbacks.append(self._ring)
        self.awaited += 1
        return timer

    def _ring(self, timer: Any) -> None:
        self.awaited -= 1
        action, arguments = timer.value
        action(*arguments)

    def daemon(self, delay_ns: int, action: Callable[..., object], *arguments: Any) -> None:
        """As `after`, if the run lasts that long for other reasons."""
        self.stop_awaiting(self.after(delay_ns, action, *arguments))

    def stop_awaiting(self, timer: Timer) -> None:
        """It still rings, if the run lasts."""
        if not timer.processed:
            self.awaited -= 1
            timer.callbacks.append(lambda _: self._count(1))

    def process(self, delays_ns: Iterable[int]) -> None:
        """Runs a generator from time 0, which yields how long to sleep."""

        def timeouts() -> Generator[Timer, None, None]:
            yield from map(self._env.timeout, delays_ns)

        self.awaited += 1
        self._env.process(timeouts()).callbacks.append(lambda _: self._count(-1))

    def _count(self, change: int) -> None:
        self.awaited += change

    def end_by(self, time_ns: int) -> None:
        self.horizon_ns = min(self.horizon_ns, time_ns)

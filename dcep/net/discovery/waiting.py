"""Lets a plain call wait in simulated time, so that a policy is the same over any routing protocol."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from contextvars import ContextVar, copy_context
from typing import Any

from greenlet import getcurrent, greenlet

from dcep.core.units import NEVER
from dcep.net.scheduler import Action, Scheduler

CURRENT_TASK: ContextVar["Task | None"] = ContextVar("task", default=None)


class Task:
    """Runs `work`, which may `wait`, and hands its value to `then`."""

    def __init__(
        self,
        work: Callable[[], Any],
        then: Callable[[Any], None],
        clock: Scheduler,
        when_up: Callable[[Action], None],
        until_ns: int,
        awaited: bool,
    ) -> None:
        self._greenlet = greenlet(work)
        self._greenlet.gr_context = context = copy_context()
        context.run(CURRENT_TASK.set, self)
        self.since_ns, self.until_ns = clock.now, until_ns
        self._then = then
        self._clock = clock
        self._when_up = when_up
        self._awaited = awaited

    def resume(self) -> None:
        value = self._enter(self._greenlet.switch)
        if self._greenlet.dead:
            self._greenlet.gr_context = None  # which refers back to this
            self._then(value)

    def _enter(self, switch: Callable[[], Any]) -> Any:
        self._greenlet.parent = getcurrent()
        with redirect_stdout(sys.stderr):  # as a plug-in's guard does, which must not outlast the turn
            return switch()

    def wait(self, waiting: list[Action]) -> None:
        """Until the action that it adds is called, or its time is up."""
        clock, woken = self._clock, False

        def wake() -> None:
            nonlocal woken
            if not woken:
                woken = True
                clock.awaited -= self._awaited
                (clock.after if self._awaited else clock.daemon)(0, self._when_up, self.resume)

        waiting.append(wake)
        clock.awaited += self._awaited
        if self.until_ns < NEVER:
            clock.daemon(self.until_ns - clock.now, wake)
        clock.when_over[self._abandon] = None
        self._greenlet.parent.switch()
        del clock.when_over[self._abandon]

    def _abandon(self) -> None:
        """Python's collector cannot free one that waits, nor the run that it refers to."""
        self._enter(self._greenlet.throw)

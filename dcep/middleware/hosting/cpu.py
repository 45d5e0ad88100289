"""A node's one processor, its queue, and its choice of what to shed."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from dcep.cep import policies
from dcep.cep.events import Event
from dcep.middleware.context import Context
from dcep.randomness import Stream


class Owner(Protocol):
    """An operator."""

    cost_ns: int

    def chance(self, side: int) -> float: ...

    def done(self, job: "Job") -> None: ...

    def shed(self, job: "Job") -> None: ...


@dataclass(slots=True, eq=False)
class Job:
    """An event at an operator's input."""

    owner: Owner
    side: int
    event: Event
    arrived_ns: int = 0
    released_ns: int = 0  # by the tuple buffer

    def chance(self) -> float:
        return self.owner.chance(self.side)


class Cpu:
    """First come, first served, over all operators of the node."""

    def __init__(self, node: int, context: Context) -> None:
        self._node = node
        self._context = context
        self._queue: deque[Job] = deque()
        self._busy = False
        self._serving: Job | None = None  # unless its operator has taken it back

    @cached_property
    def speed(self) -> float:
        context = self._context
        return context.parts.processing.speed(context.roles.labels, context.seed, self._node)

    @cached_property
    def _random(self) -> Stream:
        return Stream(self._context.seed, "shedding", self._node)

    @cached_property
    def _shedding(self) -> policies.Shedding:
        return policies.find("shedding", self._context.parts.processing.shedding)  # type: ignore[no-any-return]

    def victim(self, candidates: Sequence[Job]) -> int:
        return self._shedding.victim(candidates, self._random)

    def submit(self, job: Job) -> None:
        queue, capacity = self._queue, self._context.parts.processing.queue_events
        queue.append(job)
        if not self._busy:
            self._start()
        elif capacity is not None and len(queue) > capacity:
            index = self.victim(queue)
            victim = queue[index]
            del queue[index]
            victim.owner.shed(victim)

    def forget(self, owner: Owner) -> None:
        self._queue = deque(job for job in self._queue if job.owner is not owner)
        if self._serving and self._serving.owner is owner:
            self._serving = None

    def _start(self) -> None:
        self._busy = bool(self._queue)
        if self._busy:
            self._serving = job = self._queue.popleft()
            self._context.medium.after(job.owner.cost_ns, self._finish)

    def _finish(self) -> None:
        job, self._serving = self._serving, None
        self._start()
        if job:
            self._context.power.processing_ns[self._node] += job.owner.cost_ns
            job.owner.done(job)

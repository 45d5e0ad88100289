"""A node's one processor, its queue, and its choice of what to shed."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from dcep.apps.runtime.deployment import Deployment
from dcep.cep.events import Event
from dcep.cep.policies import SHEDDINGS
from dcep.net.node import Node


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


class Processor:
    """First come, first served, over all operators of the node."""

    def __init__(self, node: Node, deployment: Deployment) -> None:
        self._node = node
        self._deployment = deployment
        self._queue: deque[Job] = deque()
        self._busy = False
        self._serving: Job | None = None  # unless its operator has taken it back

    @cached_property
    def speed(self) -> float:
        deployment = self._deployment
        return deployment.parts.processing.speed(deployment.roles.labels, deployment.seed, self._node.id)

    def victim(self, candidates: Sequence[Job]) -> int:
        return SHEDDINGS[self._deployment.parts.processing.shedding](
            candidates, self._node.random("shedding")
        )

    def submit(self, job: Job) -> None:
        queue, capacity = self._queue, self._deployment.parts.processing.queue_events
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
            self._node.clock.after(job.owner.cost_ns, self._finish)

    def _finish(self) -> None:
        job, self._serving = self._serving, None
        self._start()
        if job:
            self._node.processing_ns += job.owner.cost_ns
            job.owner.done(job)

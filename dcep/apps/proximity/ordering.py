"""Holds events back, so that they are delivered in the order in which they were raised."""

import heapq
from collections.abc import Callable

from dcep.apps.proximity.events import Publication
from dcep.net.scheduler import Scheduler

_Rank = tuple[int, int, int]
Release = Callable[[], None]


class Orderer:
    """Clocks agree, so the order of the times of raising is causal, and the same for every consumer."""

    def __init__(self, clock: Scheduler, hold_ns: int, one_producer: bool) -> None:
        self._clock = clock
        self._hold_ns = hold_ns
        self._one_producer = one_producer
        self._held: list[tuple[_Rank, Publication, Release]] = []
        self._last: _Rank = (-1, -1, -1)

    def admit(self, event: Publication, release: Release) -> bool:
        """False if a later one has been released."""
        rank = event.time_ns, event.producer, event.id
        if rank < self._last:
            return False
        heapq.heappush(self._held, (rank, event, release))
        self._release()
        if rank > self._last:
            self._clock.after(max(0, event.time_ns + self._hold_ns - self._clock.now), self._release)
        return True

    def _release(self) -> None:
        while self._held:
            rank, event, release = self._held[0]
            follows = self._one_producer and event.previous in (None, self._last[2])
            if not follows and self._clock.now < event.time_ns + self._hold_ns:
                return
            heapq.heappop(self._held)
            self._last = rank
            release()

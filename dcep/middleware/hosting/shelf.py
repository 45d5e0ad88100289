"""The tuples in a node's data store: those whose operator has not come yet, or is not active."""

import heapq
from itertools import count

from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause, Event
from dcep.middleware.context import Context
from dcep.middleware.messages import APPLICATION, Key
from dcep.middleware.records import Discard

_Heap = list[tuple[int, int, Parcel]]  # by sequence number, with the order of arrival


class Shelf:
    """A parcel that loses its event stays as a marker, so that its channel has no gap."""

    def __init__(self, node: int, context: Context) -> None:
        self._node = node
        self._context = context
        self._heaps: dict[Key, dict[int, _Heap]] = {}  # by side; none is empty
        self._arrivals = count()
        self._events = 0

    def __contains__(self, key: Key) -> bool:
        return key in self._heaps

    def waiting_for(self) -> list[Key]:
        return sorted(self._heaps)

    def put(self, key: Key, side: int, parcel: Parcel) -> None:
        if self._events == self._context.parts.data_store.capacity_events:
            parcel = self.emptied(key, parcel, DiscardCause.STORE_FULL)
        self._events += parcel.event is not None
        heap = self._heaps.setdefault(key, {}).setdefault(side, [])
        heapq.heappush(heap, (parcel.sequence, next(self._arrivals), parcel))

    def firsts(self, key: Key) -> dict[int, Parcel]:
        """By side."""
        return {side: heap[0][2] for side, heap in self._heaps.get(key, {}).items()}

    def events(self, key: Key) -> list[Event]:
        parcels = (parcel for heap in self._heaps.get(key, {}).values() for _, _, parcel in heap)
        return [parcel.event for parcel in parcels if parcel.event]

    def take(self, key: Key, side: int) -> Parcel:
        heaps = self._heaps[key]
        parcel = heapq.heappop(heaps[side])[2]
        self._events -= parcel.event is not None
        if not heaps[side]:
            del heaps[side]
        if not heaps:
            del self._heaps[key]
        return parcel

    def take_all(self, key: Key) -> list[tuple[int, Parcel]]:
        """With their sides, in order of arrival."""
        heaps = self._heaps.pop(key, {})
        entries = sorted((order, side, parcel) for side, heap in heaps.items() for _, order, parcel in heap)
        self._events -= sum(parcel.event is not None for _, _, parcel in entries)
        return [(side, parcel) for _, side, parcel in entries]

    def discard_all(self, key: Key, cause: DiscardCause) -> None:
        for _, parcel in self.take_all(key):
            self.emptied(key, parcel, cause)

    def lose_events(self) -> None:
        for key in self.waiting_for():
            for side, parcel in self.take_all(key):
                self.put(key, side, self.emptied(key, parcel, DiscardCause.CRASHED))

    def emptied(self, key: Key, parcel: Parcel, cause: DiscardCause) -> Parcel:
        """Logs the loss of its event."""
        if parcel.event:
            operator, now = None if key[1] == APPLICATION else key[1], self._context.medium.now
            self._context.log.record(Discard(now, self._node, key[0], operator, parcel.event.id, cause))
        return parcel._replace(event=None)

"""The elements in a node's data store: those whose operator has not come yet, or is not active."""

import heapq
from itertools import count

from dcep.apps.runtime.messages import SINK, Key
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.cep.buffer import StreamElement
from dcep.cep.events import DiscardCause, Event

Stored = list[tuple[int, StreamElement]]  # with their sides
_Heap = list[tuple[int, int, StreamElement]]  # by sequence number, with the order of arrival


class PendingStore(Agent):
    """An element that loses its event stays as a watermark, so that its channel has no gap."""

    def __init__(self, messenger: Messenger) -> None:
        super().__init__(messenger)
        self._heaps: dict[Key, dict[int, _Heap]] = {}  # by side; none is empty
        self._arrivals = count()
        self._events = 0

    def __contains__(self, key: Key) -> bool:
        return key in self._heaps

    def waiting_for(self) -> list[Key]:
        return sorted(self._heaps)

    def put(self, key: Key, side: int, element: StreamElement) -> None:
        if self._events == self._deployment.parts.data_store.capacity_events:
            element = self.emptied(key, element, DiscardCause.STORE_FULL)
        self._events += element.event is not None
        heap = self._heaps.setdefault(key, {}).setdefault(side, [])
        heapq.heappush(heap, (element.sequence, next(self._arrivals), element))

    def firsts(self, key: Key) -> dict[int, StreamElement]:
        """By side."""
        return {side: heap[0][2] for side, heap in self._heaps.get(key, {}).items()}

    def events(self, key: Key) -> list[Event]:
        elements = (element for heap in self._heaps.get(key, {}).values() for _, _, element in heap)
        return [element.event for element in elements if element.event]

    def take(self, key: Key, side: int) -> StreamElement:
        heaps = self._heaps[key]
        element = heapq.heappop(heaps[side])[2]
        self._events -= element.event is not None
        if not heaps[side]:
            del heaps[side]
        if not heaps:
            del self._heaps[key]
        return element

    def take_all(self, key: Key) -> Stored:
        """In order of arrival."""
        heaps = self._heaps.pop(key, {})
        entries = sorted((order, side, element) for side, heap in heaps.items() for _, order, element in heap)
        self._events -= sum(element.event is not None for _, _, element in entries)
        return [(side, element) for _, side, element in entries]

    def discard_all(self, key: Key, cause: DiscardCause) -> None:
        for _, element in self.take_all(key):
            self.emptied(key, element, cause)

    def lose_events(self) -> None:
        for key in self.waiting_for():
            for side, element in self.take_all(key):
                self.put(key, side, self.emptied(key, element, DiscardCause.CRASHED))

    def emptied(self, key: Key, element: StreamElement, cause: DiscardCause) -> StreamElement:
        """Logs the loss of its event."""
        if element.event:
            operator, now = None if key[1] == SINK else key[1], self._node.clock.now
            self._node.log.row("discards", now, self._node.id, key[0], operator, element.event.id, cause)
        return element._replace(event=None)

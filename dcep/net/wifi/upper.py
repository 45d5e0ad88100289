"""What a layer in Python builds on: the radios' notices of single frames, and timers of its own."""

import heapq
from abc import abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any

from dcep.core.units import NEVER
from dcep.net.network import NOBODY, Layer
from dcep.net.wifi.network import WifiNetwork
from dcep.net.wifi.packets import NOTICE, read_notice


class UpperLayer(Layer):
    """At one instant, the radios' events come first, and then timers in the order in which they were set."""

    def __init__(self, radio: WifiNetwork[Any]) -> None:
        self.now = 0
        self._radio = radio
        self._timers: list[tuple[int, int, Callable[..., int | None], tuple[Any, ...]]] = []
        self._order = count()

    def after(self, delay_ns: int, action: Callable[..., int | None], *arguments: Any) -> None:
        """If the action gives an id, so does `advance`."""
        heapq.heappush(self._timers, (self.now + delay_ns, next(self._order), action, arguments))

    @abstractmethod
    def _on_notice(self, what: int, node: int, other: int) -> int:
        """The id of the datagram that has reached its destination, or NOBODY."""

    def advance(self, until_ns: int) -> tuple[int, int]:
        timers, advance = self._timers, self._radio.advance
        while True:
            due_ns = timers[0][0] if timers else NEVER
            self.now, id = advance(due_ns if due_ns < until_ns else until_ns)
            if id >= NOTICE:
                if (id := self._on_notice(*read_notice(id))) != NOBODY:
                    return self.now, id
            elif id != NOBODY or self.now < due_ns or self._radio.log_due:
                return self.now, id
            else:
                _, _, action, arguments = heapq.heappop(timers)
                if (given := action(*arguments)) is not None:
                    return self.now, given

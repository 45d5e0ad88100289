"""Couples SimPy's clock to the network's, and carries envelopes in datagrams."""

from collections.abc import Callable
from typing import cast

import simpy

from dcep.middleware.messages import Envelope
from dcep.middleware.records import Log
from dcep.network.base import NOBODY, Network, Outcome


class _Clock(simpy.Environment):
    def skip_to(self, time_ns: int) -> None:
        """Moves on without the cost of an event. Nothing may be scheduled before `time_ns`."""
        self._now = time_ns


class Medium:
    """At one instant, the network's events come first, then SimPy's in their order of creation."""

    def __init__(self, network: Network, log: Log, receive: Callable[[int, Envelope], None]) -> None:
        self.env = _Clock()
        self.route = network.route
        self._network = network
        self._log = log
        self._receive = receive
        self._under_way: dict[int, Envelope] = {}
        self.next_id = 0

    @property
    def now(self) -> int:
        return cast(int, self.env.now)

    def after(self, delay_ns: int, action: Callable[[], None]) -> None:
        self.env.timeout(delay_ns).callbacks.append(lambda _: action())

    def send(self, envelope: Envelope, size: int, tag: int) -> bool:
        """Sends as message `next_id`. False if the origin knows no route."""
        id, self.next_id = self.next_id, self.next_id + 1
        self._under_way[id] = envelope
        return self._network.send(id, envelope.origin, envelope.destination, size, tag)

    def run(self, horizon_ns: int) -> int:
        """Runs until no node has anything left to do, or to the horizon. Gives the time of the end."""
        env, network = self.env, self._network
        time_ns = 0
        while (due_ns := env.peek()) != simpy.core.Infinity:
            time_ns, id = network.advance(min(cast(int, due_ns), horizon_ns))
            if id != NOBODY:
                env.skip_to(time_ns)
                self._receive(id, self._under_way.pop(id))
            elif network.log_due:
                self._flush()
            elif due_ns > horizon_ns:
                break
            else:
                env.step()
        env.skip_to(time_ns)
        network.finish()
        self._flush()
        return time_ns

    def _flush(self) -> None:
        hops = self._network.take_hops()
        for id in hops["message_id"][hops["outcome"] != Outcome.DELIVERED].tolist():
            self._under_way.pop(id, None)
        self._log.hops(hops, self._network.take_receptions())

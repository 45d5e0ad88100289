"""Couples SimPy's clock to the network's, and carries envelopes in datagrams."""

from collections.abc import Callable
from typing import Any

import simpy

from dcep.cep.events import without_cycle_collection
from dcep.middleware.messages import Envelope
from dcep.middleware.records import Log
from dcep.network.base import NOBODY, Network, Outcome


class _Clock(simpy.Environment):
    def skip_to(self, time_ns: int) -> None:
        """Moves on without the cost of an event. Nothing may be scheduled before `time_ns`."""
        self._now = time_ns


def _ring(timer: Any) -> None:
    action, arguments = timer.value
    action(*arguments)


class Medium:
    """At one instant, the network's events come first, then SimPy's in their order of creation."""

    def __init__(self, network: Network, log: Log, receive: Callable[[int, Envelope], None]) -> None:
        self.env = _Clock()
        self.now = 0  # SimPy's time, quicker to read
        self.next_id = 0
        self.route = network.route
        self._network = network
        self._log = log
        self._receive = receive
        self._under_way: dict[int, Envelope] = {}

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None:
        simpy.Timeout(self.env, delay_ns, (action, arguments)).callbacks.append(_ring)

    def send(self, envelope: Envelope, size: int, tag: int) -> bool:
        """Sends as message `next_id`. False if the origin knows no route."""
        id = self.next_id
        self.next_id += 1
        self._under_way[id] = envelope
        return self._network.send(id, envelope.origin, envelope.destination, size, tag)

    def run(self, horizon_ns: int) -> int:
        """Runs until no node has anything left to do, or to the horizon. Gives the time of the end."""
        env, network = self.env, self._network
        with without_cycle_collection():
            while (due_ns := env.peek()) != simpy.core.Infinity:
                self.now, id = network.advance(int(due_ns) if due_ns < horizon_ns else horizon_ns)
                if id != NOBODY:
                    env.skip_to(self.now)
                    self._receive(id, self._under_way.pop(id))
                elif network.log_due:
                    self._flush()
                elif due_ns > horizon_ns:
                    break
                else:
                    env.step()
        network.finish()
        self._flush()
        return self.now

    def _flush(self) -> None:
        hops = self._network.take_hops()
        for id in hops["message_id"][hops["outcome"] != Outcome.DELIVERED].tolist():
            self._under_way.pop(id, None)
        self._log.hops(hops, self._network.take_receptions())

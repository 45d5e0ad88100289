"""Couples SimPy's clock to the network's, and carries segments in datagrams."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import simpy

from dcep.garbage import without_cycle_collection
from dcep.middleware.messages import COPY
from dcep.middleware.records import Log
from dcep.network.base import NOBODY, REROUTED, Network, Outcome, Records
from dcep.transport.base import Action, Label, Segment
from dcep.units import NEVER

Timer = simpy.Timeout
Hear = Callable[[list[int], Any], None]  # is given who received a broadcast, and its content


class _Broadcast(NamedTuple):
    sender: int
    content: Any
    hear: Hear


class _Clock(simpy.Environment):
    @property
    def timers(self) -> list[Any]:
        """SimPy's heap, whose entries begin with their time."""
        return self._queue

    def skip_to(self, time_ns: int) -> None:
        """Moves on without the cost of an event. Nothing may be scheduled before `time_ns`."""
        self._now = time_ns


def _ring(timer: Any) -> None:
    action, arguments = timer.value
    action(*arguments)


class Medium:
    """At one instant, the network's events come first, then SimPy's in their order of creation."""

    def __init__(self, network: Network, log: Log, receive: Callable[[Segment], None]) -> None:
        self.env = _Clock()
        self.now = 0  # SimPy's time, quicker to read
        self.next_id = 0
        self.network = network
        self.lasts_for_routes = True  # whether the run goes on while a node waits for one
        self._log = log
        self._receive = receive
        self._under_way: dict[int, Segment | _Broadcast] = {}
        self._labels: dict[int, Label] = {}  # of datagrams that are logged as a hop of another
        self._watchers: dict[int, dict[Action, None]] = {}  # by node
        self._unawaited = 0  # timers for which the run does not go on
        self._horizon_ns = NEVER

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> Timer:
        timer = Timer(self.env, delay_ns, (action, arguments))
        timer.callbacks.append(_ring)
        return timer

    def meanwhile(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None:
        """As `after`, if the run lasts that long for other reasons."""
        self.stop_awaiting(self.after(delay_ns, action, *arguments))

    def stop_awaiting(self, timer: Timer) -> None:
        """It still rings, if the run lasts."""
        if not timer.processed:
            self._unawaited += 1
            timer.callbacks.append(self._count_off)

    def _count_off(self, timer: Any) -> None:
        self._unawaited -= 1

    def await_routes(self, node: int, action: Action) -> None:
        self._watchers.setdefault(node, {})[action] = None
        self.network.watch_routes(node)

    def stop_awaiting_routes(self, node: int, action: Action) -> None:
        if node in self._watchers:
            self._watchers[node].pop(action, None)
            if not self._watchers[node]:
                del self._watchers[node]

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def send(self, segment: Segment, size: int) -> bool:
        """False if it needs a route, and the origin knows none."""
        label = segment.label
        id, tag = label.id, label.tag + label.copies * COPY
        if label.hop is not None:
            id = self.new_id()
            self._labels[id] = label
        self._under_way[id] = segment
        if not segment.carried:
            return self.network.send(id, segment.origin, segment.destination, size, tag)
        self.network.carry(id, segment.origin, segment.destination, size, tag)
        return True

    def broadcast(
        self, content: Any, hear: Hear, origin: int, sender: int, size: int, tag: int, hop: int
    ) -> None:
        """Sends as message `next_id`."""
        id = self.new_id()
        self._under_way[id] = _Broadcast(sender, content, hear)
        self.network.broadcast(id, origin, sender, size, tag, hop)

    def end_by(self, time_ns: int) -> None:
        self._horizon_ns = min(self._horizon_ns, time_ns)

    def run(self) -> int:
        """Runs until no node has anything left to do, or to the horizon. Gives the time of the end."""
        env, network, timers = self.env, self.network, self.env.timers
        with without_cycle_collection():
            while len(timers) > self._unawaited or (self._watchers and self.lasts_for_routes):
                due_ns, horizon_ns = timers[0][0] if timers else NEVER, self._horizon_ns
                self.now, id = network.advance(due_ns if due_ns < horizon_ns else horizon_ns)
                if id >= REROUTED:
                    env.skip_to(self.now)
                    for action in self._watchers.pop(id - REROUTED, ()):
                        action()
                elif id != NOBODY:
                    env.skip_to(self.now)
                    arrived = self._under_way.pop(id)
                    if isinstance(arrived, Segment):
                        self._receive(arrived)
                    else:
                        arrived.hear(network.audience(id, arrived.sender), arrived.content)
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
        hops = self.network.take_hops()
        for id in self.network.take_lost(hops):
            self._under_way.pop(id, None)
        if self._labels:
            self._relabel(hops)
        self._log.hops(hops, self.network.take_receptions())
        self._log.stays(self.network.take_stays())

    def _relabel(self, hops: Records) -> None:
        """What a relay sends anew is logged as the next hop of the same message."""
        rows = np.flatnonzero(np.isin(hops["message_id"], list(self._labels)))
        ids = hops["message_id"][rows]
        over = (hops["outcome"][rows] != Outcome.DELIVERED) | (hops["receiver"] == hops["destination"])[rows]
        labels = np.array([self._labels[id] for id in ids.tolist()], np.int64).reshape(-1, len(Label._fields))
        for column, field in ("message_id", "id"), ("origin",) * 2, ("destination",) * 2:
            hops[column][rows] = labels[:, Label._fields.index(field)]
        hops["hop"][rows] += labels[:, Label._fields.index("hop")]
        for id in ids[over].tolist():
            del self._labels[id]

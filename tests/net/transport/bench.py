"""Transports on a line of nodes, with no simulator, over a wire that does as a test tells it."""

import heapq
import random
from itertools import count
from typing import NamedTuple

from dcep.core.units import NEVER, SECOND
from dcep.net.sockets import Label
from dcep.net.transport.adaptive import Adaptive
from dcep.net.transport.base import Message, Segment
from dcep.net.transport.fixed_timer import FixedTimer
from dcep.net.transport.hop_by_hop import HopByHop

MODELS = {"adaptive": Adaptive, "hop_by_hop": HopByHop, "fixed_timer": FixedTimer}


class Sent(NamedTuple):
    time_s: float
    segment: Segment
    size: int
    hops: int


def inner(segment):
    """Without what is wrapped around it for a relay."""
    return getattr(segment.payload, "segment", segment)


class Line:
    """`fate(segment)` gives the seconds after which copies of it arrive: none if it is lost."""

    def __init__(self, kind, fate=lambda segment: [0.01], nodes=2, **keys):
        self.fate, self.now, self.sent, self.rings = fate, 0, [], 0
        self.cuts = set()  # each is the lower end of a link
        self.ids, self._agenda = count(), []
        self.nodes = [Node(self, id, MODELS[kind](kind=kind, **keys)) for id in range(nodes)]

    def at(self, time_s, action, *arguments):
        heapq.heappush(self._agenda, (round(time_s * SECOND), next(self.ids), action, arguments))

    def after(self, delay_ns, action, *arguments):
        assert delay_ns >= 0
        heapq.heappush(self._agenda, (self.now + delay_ns, next(self.ids), action, arguments))

    def cut(self, link, from_s, until_s):
        for time_s, change in (from_s, self.cuts.add), (until_s, self.cuts.discard):
            self.at(time_s, change, link)
            for node in self.nodes:
                self.at(time_s, node.hear_of_routes)

    def crash(self, node, from_s, until_s):
        self.at(from_s, self.nodes[node].switch, False)
        self.at(until_s, self.nodes[node].switch, True)

    def run(self, until_s=10**6):
        """Gives whether all has come to rest."""
        while self._agenda and self._agenda[0][0] <= until_s * SECOND:
            self.now, _, action, arguments = heapq.heappop(self._agenda)
            self.rings += 1
            action(*arguments)
        return not self._agenda

    def times_of(self, payload):
        return [each.time_s for each in self.sent if each.segment.payload == payload]

    def acks(self):
        return [each for each in self.sent if each.segment.payload is None]


class Node:
    """A transport's endpoint. It knows only the next hop of a route."""

    resend_ns, ack_bytes, carries_ns = SECOND, 20, 3600 * SECOND
    on_demand, fresh_ns = False, NEVER

    def __init__(self, line, node, model):
        self.line, self.node, self.down = line, node, False
        self.got, self.acknowledged, self.waits, self._waiting = [], [], [], {}
        self.clock, self.routes = line, self
        self.transport = model.build(self, lambda segment, new: new and self.got.append(segment.payload))

    def send(self, destination, payload, **more):
        def then():
            self.acknowledged.append(payload)

        self.transport.send(message := Message(destination, payload, 100, self.now, then=then, **more))
        return message

    def switch(self, on):
        self.down = not on
        (self.transport.restart if on else self.transport.crash)()

    def hear_of_routes(self):
        waiting, self._waiting = self._waiting, {}
        for action in waiting:
            action()

    @property
    def now(self):
        return self.line.now

    def retry_delay_ns(self):
        return self.resend_ns

    def seek(self, destination):
        return False

    def use(self, destination):
        pass

    def watch(self, action):
        self._waiting[action] = None

    def unwatch(self, action):
        self._waiting.pop(action, None)

    def reaches(self, destination):
        return not self.line.cuts.intersection(range(*sorted((self.node, destination))))

    def next_hop(self, destination):
        return self.node + (1 if destination > self.node else -1) if self.reaches(destination) else None

    def known_path(self, destination):
        return [self.next_hop(destination)] if self.reaches(destination) else None

    def label(self, message):
        return Label(next(self.line.ids), 0, message.copies, self.node, message.destination)

    def ack_label(self, answered, destination):
        return Label(next(self.line.ids), 0, 0, self.node, destination)

    def waited(self, label, since_ns, left, stranded):
        self.waits.append((since_ns / SECOND, left, stranded))

    def transmit(self, segment, size, message=None):
        assert not self.down
        if not segment.carried and not self.reaches(segment.destination):
            return False
        self.line.sent.append(
            Sent(self.now / SECOND, inner(segment), size, abs(segment.destination - self.node))
        )
        for delay_s in self.line.fate(segment):
            self.line.after(round(delay_s * SECOND), self.line.nodes[segment.destination].receive, segment)
        return True

    def receive(self, segment):
        if not self.down:
            self.transport.receive(segment)


def unruly(chance: random.Random):
    """Loses, repeats and reorders."""
    loss, repeats, longest_s = (
        chance.choice([0, 0.2, 0.6]),
        chance.choice([0, 0.3]),
        chance.choice([0.1, 9, 90]),
    )
    copies = range(3)
    return lambda segment: [
        chance.uniform(0, longest_s) for copy in copies if chance.random() < (repeats if copy else 1 - loss)
    ]


def losing(*payloads):
    """Each mention loses one copy."""
    doomed = list(payloads)

    def fate(segment):
        payload = inner(segment).payload
        return [0.01] if payload not in doomed else doomed.remove(payload) or []

    return fate

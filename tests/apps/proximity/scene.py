"""Services on nodes that follow given tracks, with a radio range of 100 m."""

from collections import defaultdict

import polars as pl

from dcep.apps.proximity.deployment import Deployment, ServiceSettings
from dcep.apps.proximity.events import EventType
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.service import Service
from dcep.core.movement import Movement
from dcep.core.units import SECOND, nanoseconds
from dcep.net.location import Locator
from dcep.net.networks.ideal import Ideal
from dcep.net.node import ResourceSettings
from dcep.net.stack import Stack
from dcep.sim.recorder import Recorder

NEWS = EventType("news", {"n": "integer"})


class Scene:
    """A track is an x, a point, or corners of (time, x, y)."""

    def __init__(self, *tracks, network=None, **settings):
        points = ((track, 0) if isinstance(track, int | float) else track for track in tracks)
        movement = Movement.from_tracks(
            [[(0, *each)] if isinstance(each, tuple) else each for each in points]
        )
        network = network or Ideal(kind="ideal")
        self._chunks, self.stretches, self.fates = defaultdict(list), defaultdict(list), defaultdict(list)
        recorder = Recorder(lambda table, rows: self._chunks[table].append(rows))
        network = network.build(network.connect(movement, 100, 1000), 1)
        self.stack = Stack(network, recorder, movement.labels, 1, ResourceSettings())
        deployment = Deployment(ServiceSettings(**settings), 100, self)
        services = self.stack.install(
            lambda node, socket: Service(
                node, socket, deployment, Locator(deployment.settings.location, movement, node.id, 1)
            )
        )
        self.nodes = [services[id] for id in range(movement.nodes)]

    def sent(self, message_id, flood):
        pass

    def delivered(self, *row):
        pass

    def heard(self, time_ns, node, publication, fate):
        self.fates[node].append(fate.name.lower())

    def stretch(self, table, proximity, node, time_ns, end_ns):
        self.stretches[table, node].append((round(time_ns / SECOND, 1), round(end_ns / SECOND, 1)))

    def at(self, time_s, action, *arguments):
        self.stack.clock.after(nanoseconds(time_s), action, *arguments)

    def listen(self, node, type=NEWS, filter=""):
        """The list that gets the `n` of each event that is delivered."""
        got = []
        self.subscription = self.nodes[node].subscribe(
            type, lambda event: got.append(event.content["n"]), ContentFilter.parse(filter)
        )
        return got

    def count(self, node, numbers, type=NEWS, expiry_s=None, **content):
        """Raises event n at n + 0.5 s."""
        for n in numbers:
            self.at(n + 0.5, self.nodes[node].raise_event, type, {"n": n, **content}, expiry_s)

    def run(self, until_s):
        self.at(until_s, lambda: None)
        self.stack.run(nanoseconds(until_s))
        for service in self.nodes:
            service.close()

    def senders(self, kind):
        return pl.concat(self._chunks["messages"]).filter(kind=kind)["sender"].sort().to_list()

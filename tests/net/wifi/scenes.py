"""Small networks with scripted links."""

from itertools import count

import numpy as np

from dcep.core.movement import Movement
from dcep.core.units import NEVER, SECOND
from dcep.net.network import NOBODY, Topology
from dcep.net.networks.radio import Olsr
from dcep.scenario.links import Links, links_in_range

US = 1000
QUIET = 23 * SECOND  # routes have settled, and a small network sends no beacon for a second


def scripted(contacts, nodes=None):
    """From (a, b) for a lasting link, or (a, b, up_ns, down_ns)."""
    rows = [contact if len(contact) == 4 else (*contact, 0, NEVER) for contact in contacts]
    nodes = nodes or 1 + max(max(row[:2]) for row in rows)
    return Topology(Links.from_contacts(nodes, rows), Movement.from_tracks([[(0, 0, 0)]] * nodes), 1.0)


def chain(nodes):
    return [(node, node + 1) for node in range(nodes - 1)]


def scattered(nodes, seed, duration_s=0):
    """Some seven neighbours each; for `duration_s`, every node heads somewhere new every 20 s."""
    times = np.arange(0, duration_s + 1, 20)
    points = np.random.default_rng(seed).uniform(0, 12.5 * nodes**0.5, (nodes, len(times), 2))
    movement = Movement.from_tracks([np.column_stack([times, track]) for track in points])
    return Topology(links_in_range(movement, 20, duration_s or 1), movement, 20)


class Scene:
    def __init__(self, topology, seed=1, log_beacons=False, model=Olsr, **options):
        topology = topology if isinstance(topology, Topology) else scripted(topology)
        self.network = model(kind="", **options).build(topology, seed, log_beacons)
        self.deliveries = []  # of (time_ns, message_id)
        self._ids = count()

    def run(self, until_ns):
        while (step := self.network.advance(until_ns)) != (until_ns, NOBODY):
            if step[1] != NOBODY:
                self.deliveries.append(step)
        return self

    def send(self, time_ns, origin, destination, size=200):
        return self.run(time_ns).network.send(next(self._ids), origin, destination, size)

    def route(self, time_ns, node, destination):
        return self.run(time_ns).network.routing.path(node, destination)

    def hops(self, until_ns=QUIET + SECOND):
        """Ends the run. In order of message and hop."""
        self.run(until_ns).network.finish()
        return np.sort(self.network.take_hops(), order=["message_id", "hop"])

    def relays(self, node):
        links = self.network.tables["links"][node, : self.network.tables["routers"]["links"][node]]
        return set(links["neighbour"][links["relay"]].tolist())

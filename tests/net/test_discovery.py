"""What a node finds out over AODV, what that costs, and how senders go about searching."""

import gc
import sys
import weakref

import numpy as np
import pytest

from dcep.core.records import NO_QUERY, Kind, tag
from dcep.core.units import SECOND
from dcep.net.network import HOP, Outcome
from dcep.net.networks.aodv import Aodv
from dcep.net.node import ResourceSettings
from dcep.net.routes import Unanswered
from dcep.net.stack import Application, Stack
from dcep.net.transport.base import Endpoint, Header, ResendSettings
from dcep.scenario.faults import Fault
from tests.apps.continuous.stage import Notes
from tests.net.transport.bench import MODELS
from tests.net.wifi.scenes import chain, scattered, scripted

pytestmark = pytest.mark.slow


class Sender(Application):
    def __init__(self, node, socket, transport):
        self.got = []
        model = MODELS[transport](kind=transport)
        self.endpoint = Endpoint(
            node,
            socket,
            model,
            ResendSettings(),
            lambda segment, new: new and self.got.append(node.clock.now),
        )
        self.receive = self.endpoint.receive

    def send(self, to):
        self.endpoint.send(to, "payload", Header(tag(Kind.EVENT, NO_QUERY), 50), False)


class World(Notes):
    def __init__(self, topology, transport="adaptive"):
        super().__init__()
        self.logged = np.empty(0, HOP)
        self.network = Aodv(kind="").build(topology, 1)
        self.stack = Stack(
            self.network, self, list(map(str, range(topology.links.nodes))), 1, ResourceSettings()
        )
        self.senders = self.stack.install(lambda node, socket: Sender(node, socket, transport))
        self.routes, self.answers = self.stack.nodes[0].routes, []

    def hops(self, hops, receptions):
        self.logged = np.concatenate([self.logged, hops])

    def at(self, time_s, action, *arguments):
        self.stack.clock.after(round(time_s * SECOND), action, *arguments)

    def ask(self, time_s, question, *more):
        """Node 0 does, and waits."""
        clock = self.stack.clock
        self.at(
            time_s,
            self.routes.patiently,
            question,
            lambda it: self.answers.append((clock.now / SECOND, it)),
            *more,
        )

    def run(self, until_s=1000):
        self.stack.sockets.unfinished += 1
        self.stack.run(until_s * SECOND)
        return self

    @property
    def requests(self):
        return self.network.totals()["requests"]


def test_a_path_takes_a_search_and_a_trace_and_is_then_known_for_a_while():
    world = World(scripted([*chain(5), (1, 5), (5, 6)]))
    for time_s in 5, 12, 30:
        world.ask(time_s, lambda: world.routes.path(4))
    times_s, paths = zip(*world.run().answers, strict=True)
    assert paths == ([1, 2, 3, 4],) * 3
    assert 5.24 < times_s[0] < 5.3  # after a ring of one hop in vain, node 3 replies for its neighbour
    assert times_s[1] == 12 and times_s[2] > 30
    assert world.logged["bytes"].tolist() == [16, 20, 24, 28, 32, 32, 32, 32] * 2


def test_a_node_is_missing_only_once_it_has_been_looked_for():
    world, seen = World(scripted(chain(3), nodes=4)), []

    def look():
        with pytest.raises(Unanswered):
            world.routes.hops(2)
        seen.append(world.routes.reaches(3))

    world.at(5, look)
    world.ask(5, lambda: world.routes.hops(3), 7 * SECOND)
    world.ask(5, lambda: world.routes.hops(3))
    world.at(16, lambda: seen.append(world.routes.reaches(3)))
    world.at(100, lambda: seen.append(world.routes.hops(2)))  # the route has long expired
    # Four rings, and twice the whole network: 0.24 + 0.4 + 0.56 + 0.72 + 2.8 + 5.6 s.
    assert world.run().answers == [(7, None), (pytest.approx(15.32), None)]
    assert seen == [True, False, 2]


@pytest.mark.parametrize("seed", range(4))
def test_a_roll_call_finds_the_partition_and_real_paths(seed):
    world = World(topology := scattered(60, seed))
    world.ask(5, lambda: {node: world.routes.path(node) for node in world.routes.reachable(60)})
    ((time_s, paths),) = world.run().answers
    assert paths.keys() == topology.links.reachable(0, topology.links.up_ns == 0) and time_s < 8
    around = topology.links.neighbours(0)
    assert all(b in around[a] for path in paths.values() for a, b in zip([0, *path], path, strict=False))
    assert all(path[-1] == node for node, path in paths.items() if node)
    assert 2 * (len(paths) - 1) <= len(world.logged) < 6 * len(paths)


def test_a_crash_holds_a_question_up_and_gives_it_no_answer():
    world = World(scripted(chain(5)))
    world.ask(5, lambda: world.routes.hops(4))
    world.stack.suffer(Fault(round(5.1 * SECOND), 20 * SECOND, "crash", 0, None))
    world.at(21, lambda: None)
    ((time_s, hops),) = world.run().answers
    assert time_s > 20 and hops == 4


def test_a_question_that_the_end_cuts_off_leaves_nothing_behind():
    world, stdout = World(scripted(chain(2), nodes=3)), sys.stdout
    world.ask(5, lambda routes=world.routes: routes.hops(2))
    assert not world.run(6).answers and sys.stdout is stdout
    stack = weakref.ref(world.stack.sockets)
    del world
    gc.collect()
    assert stack() is None


@pytest.mark.parametrize("transport", MODELS)
def test_a_steady_flow_takes_one_search(transport):
    world = World(scripted(chain(4)), transport)
    for time_s in range(5, 65):
        world.at(time_s, world.senders[0].send, 3)
    assert len(world.run().senders[3].got) == 60
    assert world.requests == 1 + 2  # a ring of one hop, and one that node 2 answers


@pytest.mark.parametrize("transport", MODELS)
def test_searches_for_a_node_that_has_left_get_rarer_until_it_is_back(transport):
    world = World(scripted([(0, 1), (1, 2, 305 * SECOND, 1000 * SECOND)]), transport)
    for time_s in range(5, 105):
        world.at(time_s, world.senders[0].send, 2)
    got = world.run().senders[2].got
    # Searches of 10.32 s begin at 5, 20.5, 43.7, 78.5, 130.8, 209.1 and 326.7 s. Each has 11 requests.
    assert len(got) == 100 and got[0] // SECOND == 326
    assert world.requests <= 6 * 11 + 3
    assert set(world.logged["outcome"].tolist()) == {Outcome.DELIVERED}
    waits = [wait for wait in world.of("waits") if wait.cause == "no_route"]
    assert min(wait.time_ns for wait in waits) == 5 * SECOND


def test_a_node_that_nobody_wanted_for_long_is_searched_for_afresh():
    world = World(scripted([(0, 1), (1, 2, 915 * SECOND, 1000 * SECOND)]))
    world.ask(5, lambda: world.routes.hops(2))
    world.at(900, world.senders[0].send, 2)
    # It was missed for a search and a rest, and now for a search: half of 10.32 + 5.16 + 10.32 s follows.
    assert [time_ns // SECOND for time_ns in world.run().senders[2].got] == [923]

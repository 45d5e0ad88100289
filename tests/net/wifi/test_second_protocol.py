"""The kernel under a protocol other than OLSR. It is interpreted, unless DCEP_COMPILE_ON_DEMAND is set."""

import os
from types import SimpleNamespace

import numpy as np
import pytest

from dcep.core.units import SECOND
from dcep.net.network import NOBODY, Outcome
from dcep.net.routes import Routes
from dcep.net.wifi import network, routing
from dcep.net.wifi.compiler import Tables
from tests.net.wifi.on_demand import OnDemand, OnDemandState
from tests.net.wifi.scenes import Scene, chain, scripted


class View:
    """An array or a record, as compiled code sees it."""

    def __init__(self, data):
        vars(self)["data"] = data

    def __getitem__(self, index):
        return View(self.data[index]) if self.data.dtype.names else self.data[index]

    def __setitem__(self, index, value):
        self.data[index] = value

    def __getattr__(self, name):
        of_table = self.data.ndim and name in ("size", "shape")
        return getattr(self.data, name) if of_table else self.data[name].item()

    __setattr__ = __setitem__


class Interpreted(Tables, OnDemandState):
    """Tables that are their own handle."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.address = self

    def __getattr__(self, name):
        return View(self[name])


@pytest.fixture(autouse=True)
def interpreted(monkeypatch):
    if not os.environ.get("DCEP_COMPILE_ON_DEMAND"):
        monkeypatch.setattr(network, "Tables", Interpreted)
        for module in network, routing:
            monkeypatch.setattr(module, "entry_point", lambda function, handle_class: function)
    with np.errstate(over="ignore"):
        yield


def test_a_datagram_is_held_until_its_route_is_found():
    scene = Scene(chain(4), model=OnDemand)
    assert scene.send(0, 0, 3) and scene.network.routing.next_hop(0, 3) == NOBODY
    hops = scene.hops(2 * SECOND)
    assert hops[["sender", "receiver", "outcome"]].tolist() == [
        (node, node + 1, Outcome.DELIVERED) for node in range(3)
    ]
    assert [id for _, id in scene.deliveries] == [0]
    assert scene.network.beacon_totals()["messages"].tolist() == [1, 2, 2, 1]  # requests and replies


@pytest.mark.parametrize(("end_s", "outcome"), [(0, Outcome.IN_FLIGHT), (2, Outcome.NO_ROUTE)])
def test_a_held_datagram_is_logged_at_a_timer_or_at_the_end(end_s, outcome):
    scene = Scene(scripted(chain(2), nodes=3), model=OnDemand)
    scene.send(0, 0, 2)
    assert scene.hops(end_s * SECOND)["outcome"].tolist() == [outcome]


def test_it_hears_of_link_failures_and_of_switching_off():
    scene = Scene([(0, 1, 0, SECOND)], model=OnDemand)
    routes = scene.network.routing
    scene.send(0, 0, 1)
    scene.send(2 * SECOND, 0, 1)
    assert (routes.neighbours(0), routes.neighbours(1)) == ([1], [0])
    scene.run(3 * SECOND).network.switch(1, on=False)
    assert routes.neighbours(0) == routes.neighbours(1) == []


def test_a_node_knows_the_next_hop():
    scene = Scene(chain(3), model=OnDemand)
    scene.send(0, 0, 2)
    routes = Routes(0, SimpleNamespace(network=scene.run(SECOND).network, watchers={}))
    assert (routes.next_hop(2), routes.known_path(2), routes.reaches(2)) == (1, [1], True)

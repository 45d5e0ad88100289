from dcep.core.units import NEVER
from dcep.net.network import NOBODY, Outcome
from dcep.net.networks.ideal import IdealNetwork
from dcep.scenario.links import Links

# A diamond from 0 to 3, whose lower way breaks at 100; and 3 - 4, which breaks at 205.
LINKS = Links.from_contacts(
    5, [(0, 1, 0, NEVER), (0, 2, 0, NEVER), (1, 3, 0, 100), (2, 3, 0, NEVER), (3, 4, 0, 205)]
)


def test_routes_follow_the_true_topology_at_once():
    network = IdealNetwork(LINKS, hop_delay_ns=10)
    routes = []
    for time in (99, 100, 205):
        network.advance(time)
        routes.append(network.routing.path(0, 4))
    assert routes == [[1, 3, 4], [2, 3, 4], None]
    assert network.routing.path(4, 4) == []


def test_every_hop_is_logged_with_its_outcome():
    network = IdealNetwork(LINKS, hop_delay_ns=10)
    assert network.send(0, 0, 3, size=50)
    assert network.advance(200) == (20, 0)
    assert network.advance(200) == (200, NOBODY)
    assert network.send(1, 0, 4, size=50)
    network.advance(300)
    assert not network.send(2, 0, 4, size=50)
    assert network.send(3, 0, 1, size=50)
    network.finish()
    hops = network.take_hops()[
        ["message_id", "time_ns", "end_ns", "sender", "receiver", "attempts", "outcome"]
    ]
    assert hops.tolist() == [
        (0, 0, 10, 0, 1, 1, Outcome.DELIVERED),
        (0, 10, 20, 1, 3, 1, Outcome.DELIVERED),
        (1, 200, 210, 0, 2, 1, Outcome.DELIVERED),
        (1, 210, 210, 2, NOBODY, 0, Outcome.NO_ROUTE),
        (2, 300, 300, 0, NOBODY, 0, Outcome.NO_ROUTE),
        (3, 300, 300, 0, 1, 1, Outcome.IN_FLIGHT),
    ]

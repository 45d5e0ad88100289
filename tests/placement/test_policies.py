import pytest

from tests.support import BRIEF, metrics, tables

pytestmark = pytest.mark.slow

#              3 (A)
#             /
#  0 - 1 - 2 - 4 - 5 (B)
#  |
#  6 (C)
POINTS = [(0, 0), (10, 0), (20, 0), (20, 10), (30, 0), (40, 0), (0, -10)]


@pytest.fixture
def tree_network(tmp_path):
    path = tmp_path / "tree.ns2"
    path.write_text(
        "".join(f"$node_({n}) set X_ {x}\n$node_({n}) set Y_ {y}\n" for n, (x, y) in enumerate(POINTS))
    )
    scenario = "scenario=trace", f"scenario.trace={path}", "scenario.range_m=11", "scenario.sources=[3,5,6]"
    return [*scenario, BRIEF]


def hosts(run):
    return run["hosts"].sort("operator_id")["node"].to_list()


@pytest.mark.parametrize("network", ["ideal", "olsr", "aodv"])
@pytest.mark.parametrize("placement", ["topology_tree", "heuristic"])
def test_an_operator_runs_where_its_children_part(tree_network, placement, network):
    run = tables(*tree_network, f"network={network}", f"placement={placement}", "query.text=A & B -> C")
    assert hosts(run) == [3, 5, 2, 6, 0]  # A, B, &, C, ->
    assert metrics(run)["delivery_ratio"] == 1


@pytest.mark.parametrize(
    ("placement", "subscriptions", "events"),
    [
        # A, B, & and C are 3, 4, 2 and 1 hops out. A round's events go 1 + 2 hops to &, 2 on, and 1 from C.
        (["placement=topology_tree"], 3 + 4 + 2 + 1, 5 * (1 + 2 + 2 + 1)),
        (["placement=heuristic"], 3 + 4 + 2 + 1, 5 * (1 + 2 + 2 + 1)),
        (["placement=centralized", "placement.subscribe=false"], 0, 5 * (3 + 4 + 1)),
        (["placement=centralized"], 3 + 4 + 1, 5 * (3 + 4 + 1)),
    ],
)
def test_overhead_counted_by_hand(tree_network, placement, subscriptions, events):
    case = *tree_network, "network=ideal", *placement, "query.text=A & B -> C"
    today, papers = metrics(tables(*case)), metrics(tables(*case, "transport=fixed_timer", "buffer_s=0"))
    for found in today, papers:
        assert (found["subscription_messages"], found["event_messages"]) == (subscriptions, events)
        assert found["retransmissions"] == 0
    assert papers["overhead_messages"] == 2 * (subscriptions + events)  # each is acknowledged
    assert papers["marker_messages"] == 0


def test_the_heuristic_speaks_to_neighbours_only_and_topology_tree_from_the_sink(tree_network):
    def subscriptions(placement):
        run = tables(*tree_network, "network=ideal", f"placement={placement}", "query.text=A & B")
        return run["messages"].filter(kind="subscription")

    assert set(subscriptions("heuristic")["hop"]) == {0}
    assert set(subscriptions("topology_tree")["origin"]) == {0}


def test_a_reading_travels_once_to_leaves_on_one_node(tree_network):
    run = tables(*tree_network, "network=ideal", "placement=centralized", "query.text=A -> A")
    assert metrics(run)["event_messages"] == 3 * run["readings"].height

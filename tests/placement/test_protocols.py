"""The policies as they run: on static networks whose best placement brute force knows."""

import random
from itertools import pairwise

import polars as pl
import pytest

from dcep.errors import InputError
from dcep.net.transport._connection import RIDING_BYTES
from dcep.placement import local_search
from tests.placement.problems import cost, hops_of, random_edges
from tests.support import BRIEF, QUERIES, config, metrics, tables

pytestmark = pytest.mark.slow

NEW = [
    "producer_consumer",
    "random",
    "optimal",
    "bellman_ford",
    "relaxation",
    "mopa",
    "neighbor_exploration",
    "fermat",
]
ALL = ["centralized", "topology_tree", "heuristic", "remote_areas", "one_hop_neighbors", *NEW]
IDEAL_CHAIN = ("scenario=lm_hd_chain", "network=ideal")  # A to F are on 1, 2, 4, 8, 12 and 19
CHAIN = (*IDEAL_CHAIN, BRIEF)
CHAIN_SOURCES = [1, 2, 4, 8, 12, 19]


def hosts(run):
    return run["hosts"].sort("operator_id")["node"].to_list()


@pytest.fixture
def wired(tmp_path):
    """The chain's nodes and roles, on any links."""

    def overrides(edges):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text("a,b\n" + "".join(f"{a},{b}\n" for a, b in edges))
        return "scenario=lm_hd_chain", "network=wired", f"network.edges={path}", "workload.rounds=2"

    return overrides


def event_bytes(measured):
    """Without the acknowledgements that ride on events, which are no part of the model of usage."""
    own = 64 * measured["event_messages"]
    assert measured["event_bytes"] - own in range(
        0, RIDING_BYTES * measured["event_messages"] + 1, RIDING_BYTES
    )
    return own


def declared(rates):
    return f"objective.declared_hz={{{','.join(f'{key}:{rate}' for key, rate in rates.items())}}}"


def test_producer_consumer():
    assert hosts(tables(*CHAIN, "placement=producer_consumer", "query.text=B & D -> F")) == [2, 8, 0, 19, 0]


def test_random_draws_every_node_and_leaves_the_leaves():
    drawn = [hosts(tables(*CHAIN, "placement=random", "query=ls_hc", f"seed={seed}")) for seed in range(25)]
    assert {each[id] for each in drawn for id in (2, 5, 6, 9, 10)} == set(range(20))
    assert {tuple(each[id] for id in (0, 1, 3, 4, 7, 8)) for each in drawn} == {tuple(CHAIN_SOURCES)}


@pytest.mark.parametrize("query", [*(f"query={name}" for name in QUERIES), "query.text=(F & A) -> (F & B)"])
def test_no_policy_sends_fewer_event_bytes_than_optimal(query):
    sent = {placement: metrics(tables(*CHAIN, query, f"placement={placement}")) for placement in ALL}
    assert {each["delivery_ratio"] for each in sent.values()} == {1}
    assert event_bytes(sent["optimal"]) == min(map(event_bytes, sent.values()))
    # Here the model of usage is exact, and its bound is what optimal sends.
    assert all(each["usage_bytes"] == event_bytes(each) for each in sent.values())
    assert sent["optimal"]["static_gap"] == 0 or "text" in query


@pytest.mark.parametrize("placement", ["optimal", "random", "one_hop_neighbors"])
def test_usage_is_the_event_bytes_where_no_acknowledgement_rides(placement):
    case = *CHAIN, "query.text=(F & A) -> (F & B)", f"placement={placement}", "transport=fixed_timer"
    measured = metrics(tables(*case))
    assert measured["usage_bytes"] == measured["event_bytes"] > 0


@pytest.mark.parametrize("placement", NEW)
@pytest.mark.parametrize("network", ["ideal", "olsr", "epidemic"])
def test_the_invariant(placement, network):
    run = tables(
        f"placement={placement}",
        f"network={network}",
        "scenario.speed=0",
        "query.text=(A[value > 50] & D) -> (E | F[value > 70]{2}) within 10s",
        "workload=poisson",
        "workload.duration_s=30",
        "buffer_s=inf",
    )
    measured = metrics(run)
    assert measured["true_positives"] == measured["expected"] > 5
    assert measured["false_positives"] == measured["duplicates"] == 0
    assert (measured["placement_messages"] > 0) == (placement not in NEW[:3])


def test_bellman_ford_reaches_the_least_cost(wired):
    for seed in range(12):
        chance = random.Random(seed)
        edges = random_edges(chance, 20, extra=5)
        hops, rates = hops_of(edges, 20), [chance.uniform(0.2, 3) for _ in range(7)]
        streams = dict(zip("BDEF", (rates[id] for id in (0, 1, 3, 4)), strict=True))
        run = tables(
            *wired(edges),
            "placement=bellman_ford",
            "query.text=(B & D) -> (E & F)",
            declared(dict(enumerate(rates)) | streams),
        )

        def usage(left, right, root, hops=hops, rates=rates):
            ends = [(2, left), (8, left), (left, root), (12, right), (19, right), (right, root), (root, 0)]
            return sum(rate * hops(*edge) for rate, edge in zip(rates, ends, strict=True))

        b, _, left, _, _, right, root = hosts(run)
        least = min(usage(x, y, z) for x in range(20) for y in range(20) for z in range(20))
        assert usage(left, right, root) == pytest.approx(least), seed
        assert hops(2, b) + hops(b, left) == hops(
            2, left
        )  # a leaf that filters nothing is anywhere on its way


def median_case(chance, wired, *overrides):
    """A run of one free operator, and what it would cost on each node."""
    edges = random_edges(chance, 20, extra=chance.randrange(10))
    hops, rates = hops_of(edges, 20), [chance.uniform(1, 2.6) for _ in range(3)]
    run = tables(*wired(edges), "query.text=E & F", declared(dict(enumerate(rates))), *overrides)
    return (
        run,
        [
            sum(rate * hops(node, end) for rate, end in zip(rates, (12, 19, 0), strict=True))
            for node in range(20)
        ],
        edges,
    )


def test_fermat_finds_the_median_and_bounds_its_flood(wired):
    sent = {True: 0, False: 0}
    for seed in range(12):
        for bounded in sent:
            run, costs, _ = median_case(
                random.Random(seed), wired, "placement=fermat", f"placement.bounded={bounded}"
            )
            assert costs[hosts(run)[2]] == pytest.approx(min(costs)), seed
            sent[bounded] += metrics(run)["placement_messages"]
    assert 0 < sent[True] < sent[False]


def test_fermat_floods_nothing_if_one_neighbour_has_half_the_rate(monkeypatch):
    monkeypatch.delattr(local_search.Fermat, "_flood")
    assert (
        hosts(tables(*CHAIN, "placement=fermat", "query.text=E & F", declared({0: 1, 1: 2, 2: 1})))[2] == 19
    )


def test_neighbor_exploration_never_raises_the_cost_and_ends_in_a_local_minimum(wired):
    moved = 0
    for seed in range(25):
        run, costs, edges = median_case(
            random.Random(seed), wired, "placement=neighbor_exploration", "placement.threshold=0"
        )
        host = hosts(run)[2]
        assert host == 0 or costs[host] < costs[0], seed
        assert all(costs[a + b - host] >= costs[host] - 1e-9 for a, b in edges if host in (a, b)), seed
        moved += host != 0
    assert moved > 10


@pytest.mark.parametrize("placement", ["neighbor_exploration", "fermat"])
def test_no_step_raises_the_cost_on_a_static_network(wired, monkeypatch, placement):
    steps, moved = [], local_search.moved
    monkeypatch.setattr(
        local_search, "moved", lambda *move: steps.append((move[0], moved(*move))) or steps[-1][1]
    )
    problems, await_routes = [], local_search.await_routes
    monkeypatch.setattr(
        local_search, "await_routes", lambda *given: problems.append(given[0]) or await_routes(*given)
    )
    gains = 0
    for seed in range(10):
        steps.clear()
        edges = random_edges(random.Random(seed), 20, extra=4)
        tables(*wired(edges), f"placement={placement}", "query=hs_hc")
        for before, after in (
            [cost(problems[-1], plan, hops_of(edges, 20)) for plan in step] for step in steps
        ):
            assert after <= before + 1e-9
            gains += after < before - 1e-9
    assert gains > 20


@pytest.mark.parametrize("placement", ["relaxation", "mopa"])
def test_coordinates_find_the_hub_of_a_star(wired, placement):
    arms = [[0, 3, 4, 5], [12, 9, 10, 11], [19, 16, 17, 18]]  # the sink, E and F are at their tips
    edges = [edge for arm in arms for edge in pairwise([*arm, 6])] + [
        (1, 0),
        (2, 12),
        (7, 19),
        (8, 1),
        (13, 2),
        (14, 7),
        (15, 8),
    ]
    found = [
        hosts(tables(*wired(edges), f"placement={placement}", "query.text=E & F", f"seed={seed}"))[2]
        for seed in range(8)
    ]
    assert found.count(6) >= 6 and set(found) <= {6, 5, 11, 18}  # learnt coordinates can be a hop off


@pytest.mark.parametrize("placement", ALL)
def test_pins_hold_for_every_policy(placement):
    run = tables(*CHAIN, f"placement={placement}", "query.text=B & D -> F", "constraints.pinned={0:5,2:15}")
    assert [hosts(run)[id] for id in (0, 2)] == [5, 15] and metrics(run)["delivery_ratio"] == 1


def longest_way(run):
    """In hops, on the chain."""
    nodes, operators = hosts(run), run["operators"].rows(named=True)

    def to_sink(id):
        parent = operators[id]["parent_id"]
        return nodes[id] if parent is None else abs(nodes[id] - nodes[parent]) + to_sink(parent)

    return max(
        abs(CHAIN_SOURCES["ABCDEF".index(each["stream"])] - nodes[id]) + to_sink(id)
        for id, each in enumerate(operators)
        if each["stream"]
    )


@pytest.mark.parametrize("placement", ALL)
def test_the_delay_bound_holds_or_is_reported(placement):
    # E's stream is so heavy that B's is best sent out to it: 10 hops, and 12 back.
    case = *CHAIN, f"placement={placement}", "query.text=B & E[value > 30]", declared({"E": 100, 2: 0.1})
    for bound in 11, 14:
        run = tables(*case, f"constraints.delay_s={bound / 1000}")
        if run["unplaced"].height:
            assert not run["hosts"].height and metrics(run)["infeasible_plans"] == 1
            assert run["unplaced"].height == 3 and metrics(run)["recoveries"] == 0
            assert bound == 11 or placement not in ("optimal", "mopa")
        else:
            assert 12 <= longest_way(run) <= bound


@pytest.mark.parametrize("placement", ALL)
def test_capacity_holds_or_is_reported(placement):
    run = tables("network=ideal", f"placement={placement}", "query=mixed_hc", "constraints.capacity=1", BRIEF)
    if placement in ("optimal", "relaxation", "mopa", "neighbor_exploration", "fermat"):
        assert run["hosts"]["node"].n_unique() == 7
    elif run["hosts"].height:
        assert run["hosts"]["node"].is_unique().all()
    else:
        assert metrics(run)["infeasible_plans"] == 1 and run["unplaced"].height == 7


def test_each_objective_is_best_at_its_own_term():
    case = *IDEAL_CHAIN, "placement=optimal", "query.text=B & E -> F"
    case += "workload=periodic", "workload.duration_s=40"
    case += "workload.period_s_by_stream={B:10,E:0.2,F:10}", "workload.payload_bytes={F:2000}", "buffer_s=0"
    runs = {
        term: tables(*case, "objective.usage=0", f"objective.{term}=1")
        for term in ("usage", "delay", "energy", "load")
    }

    def best(measure):
        values = {term: measure(run) for term, run in runs.items()}
        return {term for term, value in values.items() if value == min(values.values())}

    assert "usage" in best(lambda run: metrics(run)["event_bytes"]) - {"delay"}
    assert "delay" in best(longest_way) and "usage" not in best(longest_way)
    assert "energy" in best(lambda run: metrics(run)["event_messages"])
    assert (
        hosts(runs["load"])[1] != hosts(runs["load"])[2]
        and hosts(runs["usage"])[1] == hosts(runs["usage"])[2]
    )


def test_measured_rates_correct_a_wrong_declaration():
    case = *IDEAL_CHAIN, "placement=fermat", "query.text=B & E", "workload=periodic"
    case += (
        "workload.duration_s=200",
        "workload.period_s_by_stream={B:10,E:0.5}",
        declared({"B": 10, "E": 0.1, 2: 0.1}),
        "adaptation=threshold",
    )
    assert tables(*case)["hosts"].filter(operator_id=2)["node"].to_list() == [2]
    run = tables(*case, "objective.rates=measured")
    assert run["hosts"].filter(operator_id=2)["node"].to_list() == [2, 12]
    assert run["messages"].filter(pl.col("kind") == "adaptation").height


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["objective.usage=0"], "objective: one of usage"),
        (
            ["objective.declared_hz={Z:1}"],
            "objective.declared_hz: expected a stream or an operator's number from 0 to 2",
        ),
        (["constraints.pinned={3:1}"], "constraints.pinned: expected an operator's number"),
        (["constraints.pinned={2:99}"], "constraints.pinned: there is no node '99'"),
        (
            ["constraints.pinned={0:4,2:4}", "constraints.capacity=1"],
            "infeasible, as node 4 has a capacity of 1",
        ),
        (["constraints.pinned={0:4}", "splitting=whole"], "keeps 0 with its parent"),
        (["constraints.capacities={x:1}"], "constraints.capacities: there is no node 'x'"),
    ],
)
def test_refused_before_the_run(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*overrides)


@pytest.mark.parametrize("splitting", ["operators", "leaves", "whole"])
@pytest.mark.parametrize("text", ["(D -> E) | (D & F) | (D -> F)", "C -> C -> C"])
def test_optimal_and_the_model_of_usage_hold_where_leaves_read_one_stream(text, splitting):
    case = *CHAIN, "buffer_s=inf", f"query.text={text}", f"splitting={splitting}"
    sent = {placement: metrics(tables(*case, f"placement={placement}")) for placement in ALL}
    assert event_bytes(sent["optimal"]) == min(map(event_bytes, sent.values()))
    assert all(each["floor_bytes"] <= each["usage_bytes"] == event_bytes(each) for each in sent.values())


@pytest.mark.parametrize("splitting", ["operators", "leaves", "whole"])
def test_the_usage_of_replicas_is_what_they_send(splitting):
    case = "scenario.speed=0", "network=ideal", "query=ls_hc", "placement=one_hop_neighbors", BRIEF
    measured = metrics(tables(*case, f"splitting={splitting}"))
    assert measured["usage_bytes"] == event_bytes(measured) and measured["duplicates"]


def test_bellman_ford_makes_do_with_little_time():
    assert metrics(tables(*CHAIN, "query=hs_lc", "placement=bellman_ford", "middleware.planning_s=2"))[
        "placed_in_time"
    ]

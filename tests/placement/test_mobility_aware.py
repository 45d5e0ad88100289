"""Each idea on a case whose answer is known. On the chain, A to F are 1, 2, 4, 8, 12 and 19 hops out."""

import random
from itertools import product

import polars as pl
import pytest

from dcep.cep.splitting import compile_query
from dcep.placement.mobility_aware import cheapest_hosts, usage
from dcep.placement.rates import Rate
from tests.support import TRANSPORTS, metrics, tables

CHAIN = ["scenario=lm_hd_chain", "network=ideal"]
SKEWED = ["workload=poisson", "workload.duration_s=200", "workload.period_s_by_stream={F:20,D:0.5}"]


def run(*overrides):
    found = metrics(own := tables("placement=mobility_aware", *overrides))
    assert (found["delivery_ratio"], found["false_positives"], found["duplicates"]) == (1, 0, 0)
    return own, found


def root_hosts(run):
    return run["hosts"].filter(pl.col("operator_id") == pl.col("operator_id").max())["node"].to_list()


def test_its_hosts_are_the_cheapest_among_the_anchors():
    tree = compile_query("(A & B) -> (C | D) -> E")
    inner = [each.id for each in tree if not each.stream]
    for seed in range(20):
        chance = random.Random(seed)
        hops = {(a, b): (a != b) * chance.randint(1, 9) for a in range(5) for b in range(5)}
        sources = {each.id: chance.randrange(5) for each in tree if each.stream}
        rates = {each.id: Rate(10 ** chance.uniform(-1, 1), 64) for each in tree}

        def cost(hosts, rates=rates, hops=hops):
            return usage(tree, rates, hosts, 0, lambda *ends: hops[ends])

        plans = (sources | dict(zip(inner, nodes, strict=True)) for nodes in product(range(5), repeat=4))
        found = cheapest_hosts(tree, rates, sources, range(5), lambda *ends, hops=hops: hops[ends])
        assert cost(found) == pytest.approx(min(map(cost, plans)))


@pytest.mark.slow
def test_a_rare_event_travels_to_the_frequent_one_even_if_the_rates_were_declared_wrongly():
    case = *CHAIN, *SKEWED, "query.text=F & D within 2s"
    assert root_hosts(run(*case)[0]) == [8]
    wrong = "objective.declared_hz={F:2,D:0.05}"
    assert root_hosts(run(*case, wrong)[0]) == [19, 8]
    assert root_hosts(run(*case, wrong, "placement.replans=false")[0]) == [19]


@pytest.mark.slow
def test_the_first_partner_needs_no_watermark():
    """Two leaves are placed, and each says once that it has ended."""
    case = *CHAIN, "query=hs_lc", "workload.rounds=5", "placement.anchors=false"
    _, found = run(*case)
    assert (found["marker_messages"], found["request_messages"]) == (1 + 4, 0)
    assert found["delay_mean_s"] == pytest.approx(0.004)  # C's four hops
    assert run(*case, "placement.eager=false")[1]["request_messages"]


@pytest.mark.slow
def test_an_input_that_only_repeats_another_falls_silent():
    case = *CHAIN, "query.text=A | F", "workload.rounds=100"
    own, found = run(*case)
    assert found["delay_mean_s"] == pytest.approx(0.001)  # A's one hop
    assert own["messages"].filter(kind="event", sender=19).height < 6
    assert run(*case, "placement.skips=false")[0]["messages"].filter(kind="event", sender=19).height == 100


@pytest.mark.slow
def test_it_is_heard_again_when_the_other_stops():
    fault = "faults.scripted=[{kind:crash,node:1,at_s:50}]"
    own = tables(
        "placement=mobility_aware",
        *CHAIN,
        "query.text=A | F",
        "workload.rounds=100",
        fault,
        "scenario.sink=2",
    )
    assert metrics(own)["delivery_ratio"] == 1


@pytest.mark.slow
def test_neighbours_in_a_remote_partition_join_there_and_their_results_travel_in_bundles():
    case = "scenario=hm_ld_ruins", "query.text=C & D within 1s", "workload.rounds=100", "linger_s=10"
    own, found = run(*case)
    (root,) = root_hosts(own)
    assert root == own["hosts"].filter(operator_id=0)["node"].item()
    events = own["messages"].filter(kind="event")
    assert events.filter(destination=root)["message_id"].is_unique().all()  # routed over one hop, not copied
    assert own["bundles"].height > 90 and events.filter(origin=root)["message_id"].n_unique() < 10
    assert found["summary_bytes"] < 0.5 * run(*case, "placement.bundles=false")[1]["summary_bytes"]


@pytest.mark.slow
def test_nothing_is_carried_while_there_are_routes():
    case = "scenario.speed=0", "network=epidemic", "query.text=E", "workload.rounds=10"
    assert run(*case)[0]["carried"].is_empty()
    assert run(*case, "placement.routes_first=false")[0]["carried"]["node"].n_unique() > 20


@pytest.mark.slow
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_nothing_waits_on_a_network_that_loses_nothing(transport):
    case = *CHAIN, "query.text=E | F", "workload=poisson", "workload.duration_s=50", f"transport={transport}"
    assert 0.012 < run(*case, "placement.anchors=false")[1]["delay_mean_s"] < 0.019  # their hops


@pytest.mark.slow
def test_the_last_bundle_of_a_stream_does_not_miss_its_ferry():
    case = "scenario=lm_ld", "network=epidemic", "query.text=E", "workload.rounds=30", "seed=101"
    own, found = run(*case)
    unbundled = run(*case, "placement.bundles=false")[1]
    assert own["bundles"].height > 20
    assert found["delay_mean_s"] == pytest.approx(unbundled["delay_mean_s"], abs=1)


@pytest.mark.slow
def test_no_input_is_told_to_skip_for_one_that_has_ended():
    """All of A has come before the ferry brings the first of E."""
    case = "scenario=lm_ld", "network=epidemic", "query.text=A | E", "workload.rounds=30", "seed=101"
    own, found = run(*case)
    assert own["discards"].filter(cause="merged").height == 30 and found["request_messages"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("sources", ["{F:a,D:b}", "{F:a,D:[b,c]}"])
@pytest.mark.parametrize("first_s", [90, 200])  # until the readings start, or into them
def test_one_journey_is_enough_where_nodes_may_never_meet_again(tmp_path, sources, first_s):
    """Each source meets the sink before its readings end and once after, and never meets another."""
    rows = [f"s,{node},0,{first_s}" for node in "abc"]
    rows += ["s,b,400,430", "s,c,440,470", "s,a,480,510"]
    (trace := tmp_path / "contacts.csv").write_text("\n".join(["a,b,start_s,end_s", *rows]))
    case = "scenario=trace", f"scenario.trace={trace}", "scenario.sink=s", f"scenario.sources={sources}"
    case += *SKEWED, "network=epidemic", "query.text=F -> D within 2s select each reuse"
    case += ("middleware.producer_patience_s=inf",) * ("[" in sources)
    own, _ = run(*case)
    assert own["expected"].height > 10 and set(root_hosts(own)) == {own["queries"]["sink"][0]}
    bold = tables("placement=mobility_aware", "placement.second_journeys=true", *case)
    assert metrics(bold)["delivery_ratio"] < 1

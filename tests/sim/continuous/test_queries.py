"""Whole runs with several queries and with node cost. On the chain, A is 1 hop from node 0, B 2 and C 4."""

import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from tests.support import config, metrics, summaries, tables

pytestmark = pytest.mark.slow

CHAIN = "scenario=lm_hd_chain", "network=ideal", "workload=periodic", "workload.duration_s=20"


def by_query(run, *names):
    return summaries(run)["query_metrics"].select(names).rows()


def test_each_query_has_its_own_sink_truth_and_overhead():
    run = tables(*CHAIN, "query.text=A", 'queries.others=[{text:"C",sink:9,start_s:5}]')
    assert by_query(run, "expected", "true_positives", "event_messages") == [(20, 20, 20), (15, 15, 15 * 5)]
    assert run["nodes"].filter("sink")["node"].to_list() == [0, 9]
    whole = metrics(run)
    assert (whole["expected"], whole["delivery_ratio"], whole["event_messages"]) == (35, 1, 95)
    delays_s = [delay for (delay,) in by_query(run, "delay_mean_s")]
    assert whole["delay_mean_s"] == pytest.approx((20 * delays_s[0] + 15 * delays_s[1]) / 35)
    assert delays_s[1] == pytest.approx(5 * delays_s[0])


@pytest.mark.parametrize("placement", ["centralized", "topology_tree", "heuristic"])
@pytest.mark.parametrize(("buffer_s", "held"), [("0", 0), ("inf", 1)])
def test_unsubscribing_removes_the_operators_and_ends_the_traffic(placement, buffer_s, held):
    """A pair that still waits in the buffer for its inputs' progress leaves with its operator."""
    run = tables(
        *CHAIN, "query.text=B & C", "query.end_s=10", f"placement={placement}", f"buffer_s={buffer_s}"
    )
    end_ns = run["queries"]["end_ns"].item()
    assert sorted(run["removals"]["operator_id"]) == [0, 1, 2]
    last_ns = run["messages"].filter(pl.col("kind") != "ack")["end_ns"].max()
    assert end_ns <= run["removals"]["time_ns"].min() <= last_ns < end_ns + SECOND
    assert run["messages"]["end_ns"].max() < last_ns + config().transport.ack_delay_s * SECOND
    assert by_query(run, "expected", "true_positives") == [(10, 10 - held)]
    assert run["discards"].filter(cause="unsubscribed").height == 2 * held
    assert metrics(run)["unsubscription_messages"] > 0


def test_equal_sub_queries_run_once_on_request():
    overrides = *CHAIN, "query.text=B & C", 'queries.others=[{text:"A -> B & C",sink:0}]', "buffer_s=inf"
    apart, shared = tables(*overrides), tables(*overrides, "queries.share=true")
    assert (apart["hosts"].height, shared["hosts"].height, shared["shares"].height) == (8, 5, 3)
    outcome = "expected", "true_positives", "false_positives", "duplicates"
    assert by_query(apart, *outcome) == by_query(shared, *outcome)
    assert metrics(shared)["delivery_ratio"] == 1 and metrics(shared)["placed_in_time"]
    assert metrics(apart)["event_messages"] - metrics(shared)["event_messages"] == 20 * 2  # C's way to B


def test_a_shared_operator_outlives_the_query_that_brought_it():
    run = tables(*CHAIN, "query.text=C", "query.end_s=5", 'queries.others=[{text:"C"}]', "queries.share=true")
    assert by_query(run, "expected", "true_positives") == [(5, 5), (20, 20)]
    assert (run["hosts"].height, run["removals"].height) == (1, 0)


def test_copies_take_turns_at_the_sinks():
    copies = "queries.copies=4", "queries.sinks=2", "queries.gap_s=3", "queries.lifetime_s=5"
    run = tables(*CHAIN, "query.text=A", *copies)
    first, second, *rest = run["queries"]["sink"]
    assert first == 0 != second and rest == [first, second, first]
    assert by_query(run, "expected") == [(20,), (5,), (5,), (5,), (5,)]


def test_the_parts_of_each_delay_add_up():
    cost = "processing.event_s=0.2", "processing.speed_spread=2", "buffer_s=3"
    run = tables("query.text=A & B -> C", "workload=poisson", "workload.duration_s=60", *cost)
    parts = [f"{part}_ns" for part in ("network", "buffering", "queueing", "processing")]
    notified = run["notifications"].join(run["events"].select("event_id", "end_ns"), on="event_id")
    assert notified.select(pl.sum_horizontal(parts) == pl.col("time_ns") - pl.col("end_ns")).to_series().all()
    assert all(notified[part].min() >= 0 < notified[part].max() for part in parts)
    whole = metrics(run)
    assert sum(whole[f"delay_{part[:-3]}_s"] for part in parts) == pytest.approx(whole["delay_mean_s"])


def test_on_the_ideal_network_its_part_of_the_delay_is_the_hops():
    run = tables(
        *CHAIN,
        "query.text=C",
        "network.hop_delay_s=0.01",
        "processing.event_s=0.5",
        "processing.speeds={4:5}",
    )
    assert by_query(run, "delay_network_s", "delay_queueing_s", "delay_processing_s") == [(0.04, 0, 0.1)]


def test_false_positives_of_a_late_negation_are_counted():
    # C is read between each A and its B, but takes 4 s on its way.
    slow = "network.hop_delay_s=1", "workload.staggered=false", "workload.period_s_by_stream={A:10,B:2}"
    overrides = *CHAIN, *slow, "query.text=A -> !C -> B", "placement=centralized"
    assert by_query(tables(*overrides, "buffer_s=0"), "expected", "false_positives") == [(0, 2)]
    assert by_query(tables(*overrides), "expected", "false_positives") == [(0, 0)]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ('queries.others=[{text:"Z"}]', "queries.others.0: no source produces stream 'Z'"),
        ('queries.others=[{text:"A ->"}]', "queries.others.0.text: character 5"),
        ("query.sink=99", "query.sink"),
        ("query.start_s=21", "the readings last only 20 s"),
        ("queries.sinks=21", "only 20 nodes"),
        ("processing.shedding=all", "least_likely, newest, oldest, random"),
        ("processing.event_s_by_kind={seq:1}", "no kind of operator 'seq'"),
    ],
)
def test_bad_settings_name_their_key(override, message):
    with pytest.raises(InputError, match=message):
        config(*CHAIN, override)

"""Scripted runs in which events wait at gates and in outboxes, each with one cause planted in it."""

from types import SimpleNamespace

import polars as pl
import pytest

from dcep.analysis.diagnostics import stalls
from dcep.analysis.explanation.misses import missed as misses_in
from dcep.core.units import SECOND
from tests.analysis.explanation.logs import explained, log_of
from tests.analysis.explanation.test_planted import causes, crash, cut, near, only, scenes
from tests.analysis.explanation.test_producers import ANN, BOB, CAT, PAIRS, SINK, scripted
from tests.support import metrics, summaries, tables

pytestmark = pytest.mark.slow

EXACT = "buffer_s=inf", "transport.failure_s=null"
# A, from node 2 by way of 1, waits until B asks for it.
PLAN = "communication.learns=false", "objective.declared_hz={A:9,B:0.01,C:0.01}"
PULL = *EXACT, "communication=push_pull", *PLAN
THRIFT = *EXACT, "placement=mobility_aware", "placement.anchors=false"
PAIR = "A -> B within 2s"
HELD_UP = [("still_under_way", "partition")]


@pytest.fixture
def scene(tmp_path):
    return scenes(tmp_path, "adaptive")


@pytest.fixture
def run(scene):
    return lambda *given, **more: explained(*scene(*given, **more))


def warning(run):
    archive = SimpleNamespace(
        names=run,
        rows=lambda name: run[name].height,
        table=lambda name: run[name].lazy().with_columns(run_id=pl.lit("run")),
    )
    return stalls(archive, summaries(run)["metrics"])["run"]


@pytest.mark.parametrize("network", ["ideal", "epidemic"])
def test_a_request_that_never_arrives(run, network):
    missed = run(PAIR, "A@1 B@2 A@6 B@7", *PULL, f"network={network}", faults=[cut(2, 5)]).missed
    assert causes(missed) == HELD_UP and missed["node"].item() == 2
    assert "still waited on node 2 for a request from operator 2. Behind that" in missed["detail"].item()
    assert "o path led from node 0 to node 2" in missed["detail"].item()


def test_a_lost_trigger_is_blamed_and_not_the_gate(run):
    missed = run(PAIR, "A@1 B@2 A@6 B@7", *PULL, faults=[cut(3, 5)]).missed
    assert only(missed, "partition") == (3, 0, near(7))


def test_a_gate_below_another_operator_waits_for_the_one_that_pulls(run):
    query = "(A & A within 1s select each reuse) -> (B & C within 1s) within 3s"
    more = "scenario.sources={A:2,B:1,C:3}", "placement=centralized"
    missed = run(query, "A@6 B@7 C@7.5", *PULL, *more, faults=[cut(2, 5)]).missed
    assert set(causes(missed)) == set(HELD_UP)


def test_a_crash_empties_a_gate(run):
    missed = run(PAIR, "A@6 B@7.5 A@9", *PULL, faults=[crash(2, 6.5, 0.5)]).missed
    assert only(missed, "state_lost_in_crash") == (2, None, near(6.5))


def test_the_warning_names_a_gate_that_no_request_reaches(scene):
    stranded = warning(tables(*scene(PAIR, "A@1 B@2 A@6 B@7", *PULL, faults=[cut(2, 5)])))
    assert stranded.endswith("`A within 2s`, which keeps 1 event until a request reaches it")


def test_time_at_a_gate_is_stored_and_counts_to_the_network(scene):
    """B's request is held up for 4 s, and A comes after it."""
    overrides = scene("B -> A within 2s", "B@6 A@7", *PULL, faults=[cut(2, 5, 6)])
    delay, counts = explained(*overrides).delays.row(0, named=True), metrics(tables(*overrides))
    assert delay["stored_ns"] >= 4 * SECOND
    assert counts["delay_network_s"] == near((delay["stored_ns"] + delay["transit_ns"]) / SECOND, 1e-6)
    kinds = "subscription", "event", "marker", "request", "ack"
    assert sum(counts[f"{kind}_bytes"] for kind in kinds) == counts["overhead_bytes"]
    assert counts["request_bytes"] and counts["floor_bytes"] is not None
    assert counts["usage_bytes"] is counts["floor_gap"] is None


def test_a_bundle_that_never_arrives_and_events_that_stay_in_the_outbox(scene):
    """The first three are one message. The last waits for its acknowledgement."""
    overrides = scene("A", "A@1 A@6 A@6 A@6 A@8", *THRIFT, faults=[cut(2, 5)])
    log, missed = tables(*overrides), explained(*overrides).missed
    assert log["bundles"].height == 3 and log["discards"]["cause"].to_list() == ["still_unsent"]
    assert causes(missed) == [("partition", "partition")] * 4 and set(missed["other"]) == {0}
    assert missed["detail"].str.contains("outbox of node 2").to_list() == [False, False, False, True]


def test_each_event_of_a_bundle_has_its_delay(run):
    delays = run("A", "A@1 A@1 A@1", *THRIFT).delays
    assert delays["hops"].to_list() == [2] * 3 and not delays["stored_ns"].sum()


def test_an_outbox_that_waits_for_a_lost_acknowledgement(run):
    """The event of 6 s arrives, and the relay is cut off before the answer has passed it."""
    missed = run("A", "A@6 A@8", *THRIFT, faults=[cut(1, 6.0025)]).missed
    assert causes(missed) == [("partition", "partition")] and "outbox" in missed["detail"].item()


def test_an_event_that_an_outbox_made_late(tmp_path):
    """Ann's reading of 8 s waits behind that of 5.5 s, until the stream has given her up."""
    scene = PAIRS, "ann@5.5 ann@8 bob@9 bob@20 bob@25 bob@30", "transport=adaptive", *THRIFT
    missed = explained(*scripted(tmp_path, *scene, faults=[cut("ann", 5, 17)])).missed
    assert causes(missed) == [("producer_given_up", "partition")] * 2
    assert missed["detail"].str.contains("held back").to_list() == [False, True]


def test_a_crash_makes_an_unordered_or_fire_again(run):
    duplicates = run("A | B", "A@6 B@6 A@20", *THRIFT, faults=[cut(2, 5, 5), crash(0, 7, 1)]).duplicates
    assert only(duplicates, "state_lost_in_crash") == (0, None, near(7))


def with_a_rare_stream(folder, *overrides, faults):
    """Ann and Bob read A at 6 s, and Cat reads the B that matches both at 8 s."""
    query, patient = "A -> B within 5s select each reuse", "middleware.producer_patience_s=inf"
    more = "scenario.sources={A:[ann,bob],B:cat}", "objective.declared_hz={A:99,B:0.001}", *EXACT, patient
    scene = scripted(folder, query, "ann@6 bob@6.5", *more, *overrides, faults=faults)
    with (folder / "readings.csv").open("a") as file:
        file.write("\n8,B,cat,1,0")
    return scene


def test_each_copy_of_an_operator_has_its_own_cause(tmp_path):
    faults = [cut("ann", 7), crash("bob", 7)]
    scene = with_a_rare_stream(tmp_path, "placement=multi_sink", "data_store=persistent", faults=faults)
    found = explained(*scene).missed.select("cause", "node", "other").rows()
    assert found == [("partition", CAT, ANN), ("node_down", BOB, None)]


def test_the_warning_names_the_copy_that_is_cut_off(tmp_path):
    scene = with_a_rare_stream(tmp_path, "placement=multi_sink", faults=[cut("ann", 5)])
    assert ", on the producer ann, waits for its input #1" in warning(tables(*scene))


@pytest.mark.parametrize("level", ["full", "metrics"])
def test_a_pull_from_many_waits_for_the_producer_that_no_request_reaches(tmp_path, level):
    more = "communication=push_pull", "communication.learns=false", f"log.level={level}"
    scene = with_a_rare_stream(tmp_path, *more, faults=[cut("bob", 7)])
    missed = misses_in(log_of(tables(*scene), *scene))
    assert causes(missed) == HELD_UP * 2 and missed["node"].to_list() == [SINK, BOB]
    assert missed["detail"].str.contains("o path led from node (bob|sink) to node (sink|bob)").all()

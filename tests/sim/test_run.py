from functools import cache

import polars as pl
import pytest

from dcep.archive.digest import frame_digest
from tests.support import BRIEF, PLACEMENTS, QUERIES, TRANSPORTS, config, metrics, tables

pytestmark = pytest.mark.slow

ROUGH = ("scenario.speed=2", "query=hs_hc", "workload.rounds=2", "scenario.drain_s=3")


@pytest.mark.parametrize("scenario", ["lm_hd_chain", "lm_hd_rwp"])
@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("query", QUERIES)
def test_the_invariant(scenario, placement, query):
    run = tables(f"scenario={scenario}", f"placement={placement}", f"query={query}", "network=ideal", BRIEF)
    assert run["expected"].height == 5
    assert sorted(run["notifications"]["readings"].to_list()) == run["expected"]["readings"].to_list()
    assert run["notifications"]["expected_id"].sort().to_list() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_the_invariant_holds_over_the_radio_too(placement):
    query = "query.text=(A[value > 30]{2} | D[value > 60]) -> (E & F[value < 50] within 1s) within 6s"
    run = tables(f"placement={placement}", query, "workload=periodic", "scenario.speed=0.75", "buffer_s=inf")
    assert metrics(run)["retransmissions"] > 0 and run["expected"].height > 10
    assert sorted(run["notifications"]["readings"].to_list()) == sorted(run["expected"]["readings"].to_list())


@pytest.mark.parametrize("query", QUERIES)
def test_a_named_query_has_enough_events_by_default(query):
    run = tables(f"query={query}", "network=ideal", "placement=centralized", "log.level=metrics")
    assert metrics(run)["true_positives"] == run["expected"].height >= 30


def test_the_policy_changes_neither_movement_nor_readings():
    runs = [tables(f"placement={placement}", "query=hs_hc", "seed=4", BRIEF) for placement in PLACEMENTS]
    for table in "trajectories", "links", "readings", "expected":
        assert len({frame_digest(run[table]) for run in runs}) == 1
    assert len({frame_digest(run["messages"]) for run in runs}) == 3


def test_another_seed_gives_other_rows():
    first, second = tables("seed=1", BRIEF), tables("seed=2", BRIEF)
    assert not any(first[table].equals(second[table]) for table in ("trajectories", "readings", "messages"))


@cache
def rough(transport, policy):
    return tables(*ROUGH, f"transport={transport}", *policy.split())


def in_order(run):
    return run["messages"].sort("message_id", "time_ns", "end_ns")


each_policy = pytest.mark.parametrize("policy", ["placement=centralized", "placement=heuristic buffer_s=2"])
end_to_end = pytest.mark.parametrize("transport", ["adaptive", "fixed_timer"])


@each_policy
@end_to_end
def test_hops_are_numbered_along_the_path(transport, policy):
    hops = in_order(rough(transport, policy))
    assert hops.filter(pl.col("hop") != pl.int_range(pl.len()).over("message_id")).is_empty()


@each_policy
@end_to_end
def test_each_message_is_a_path_that_ends_at_its_destination_or_with_a_cause(transport, policy):
    run = rough(transport, policy)
    hops, unsent = in_order(run), run["waits"].filter(pl.col("end_ns").is_null())
    assert hops["outcome"].null_count() == 0
    assert {"delivered", "out_of_range", "no_route"} <= set(hops["outcome"])
    assert (
        sorted([*hops["message_id"].unique(), *unsent["message_id"]])
        == run["contents"]["message_id"].to_list()
    )
    last = pl.col("message_id").is_last_distinct()
    checks = hops.select(
        joined=pl.col("sender") == pl.col("receiver").shift().over("message_id").fill_null(pl.col("origin")),
        timed=pl.col("time_ns") == pl.col("end_ns").shift().over("message_id").fill_null(pl.col("time_ns")),
        goes_on=last | (pl.col("outcome") == "delivered"),
        ends=~last | (pl.col("outcome") != "delivered") | (pl.col("receiver") == pl.col("destination")),
    )
    assert checks.select(pl.all().all(ignore_nulls=False)).row(0) == (True,) * 4


@each_policy
def test_a_message_in_custody_goes_on_from_where_it_got_to_until_it_arrives_or_the_run_ends(policy):
    run = rough("hop_by_hop", policy)
    hops = in_order(run)
    assert hops["outcome"].null_count() == 0 and {"delivered", "out_of_range"} <= set(hops["outcome"])
    reached, arrived = set(), set()
    for hop in hops.iter_rows(named=True):
        id, number = hop["message_id"], hop["hop"]
        assert (id, hop["sender"], number) in reached or (hop["sender"], number) == (hop["origin"], 0)
        if hop["outcome"] == "delivered":
            reached.add((id, hop["receiver"], number + 1))
            arrived |= {id} if hop["receiver"] == hop["destination"] else set()
    held = set(run["waits"].filter(pl.col("end_ns").is_null())["message_id"])
    # Markers and acknowledgements give way to newer ones. The last hop of any other is still to be resent.
    lasting = run["contents"].filter(pl.col("event_id").is_not_null() | pl.col("operator_id").is_not_null())
    last = hops.unique("message_id", keep="last")
    assert set(lasting["message_id"]) <= arrived | held | set(
        last.filter(pl.col("outcome") != "delivered")["message_id"]
    )


@each_policy
@pytest.mark.parametrize("transport", TRANSPORTS)
def test_every_reading_and_event_can_be_followed_to_its_end(transport, policy):
    run = rough(transport, policy)
    made = {*run["readings"]["reading_id"], *run["events"]["event_id"]}
    used = {id for inputs in run["events"]["inputs"].to_list() for id in inputs}
    discarded = set(run["discards"].filter(pl.col("cause") != "duplicate")["event_id"])
    contents = run["contents"].drop_nulls("event_id")
    sent = contents.join(run["messages"], on="message_id")
    kept_back = contents.join(run["waits"].filter(pl.col("end_ns").is_null()), on="message_id")
    arrived = sent.filter(pl.col("receiver") == pl.col("destination"), outcome="delivered")
    never_arrived = {*sent["event_id"], *kept_back["event_id"]} - set(arrived["event_id"])
    ends = [used, discarded, never_arrived, set(run["notifications"]["event_id"])]
    assert sorted(id for end in ends for id in end) == sorted(made)


def test_beacons_are_always_totalled_and_logging_them_changes_nothing_else():
    plain, logged = tables("query=ls_lc", BRIEF), tables("query=ls_lc", BRIEF, "log.beacons=true")
    beacons = logged["messages"].filter(pl.col("attempts") > 0, kind="beacon")
    assert (beacons.height, beacons["bytes"].sum()) == plain["beacons"].select("messages", "bytes").sum().row(
        0
    )
    assert beacons["receiver"].null_count() == beacons.height > 0
    assert set(logged["receptions"]["message_id"]) == set(beacons.filter(outcome="delivered")["message_id"])
    assert logged["messages"].filter(pl.col("kind") != "beacon").equals(plain["messages"])
    assert metrics(plain) == metrics(logged)


def test_a_network_that_never_connects():
    found = metrics(tables("scenario.range_m=1", "query=ls_lc", "scenario.drain_s=10"))
    assert (found["delivery_ratio"], found["delay_mean_s"], found["overhead_messages"]) == (0, None, 0)
    assert (found["placed_in_time"], found["placement_s"]) == (False, None)


def test_placement_is_unfinished_until_the_sources_send():
    found = metrics(
        tables(
            "placement=centralized", "placement.subscribe=true", "scenario.subscription_s=0", "network=ideal"
        )
    )
    assert not found["placed_in_time"] and found["placement_s"] > 0


def test_a_real_ns2_file(public_traces):
    trace = public_traces / "ns2" / "scen-670x670-50-600-20-2"
    overrides = [
        "scenario.range_m=250",
        "scenario.sink=50",
        "scenario.sources={A:3,C:17}",
        "scenario.start_s=600",
    ]
    run = tables("scenario=trace", f"scenario.trace={trace}", *overrides)
    assert run["nodes"].filter("sink")["label"].to_list() == ["50"]
    assert set(run["readings"].join(run["nodes"], on="node")["label"]) == {"3", "17"}
    assert metrics(run)["true_positives"] > 0


def test_a_run_id_follows_meaning(tmp_path):
    for name, x in ("a", 1), ("b", 1), ("c", 2):
        (tmp_path / name).write_text(
            "".join(f"$node_({n}) set X_ {x}\n$node_({n}) set Y_ 0\n" for n in range(4))
        )
    a, b, c = (config("scenario=trace", f"scenario.trace={tmp_path / name}").run_id() for name in "abc")
    assert a == b != c
    assert config("scenario.speed=2").run_id() == config("scenario.speed=2.0", "log.beacons=true").run_id()
    assert config("scenario.speed=2").run_id() != config().run_id()


def test_the_log_level_drops_message_rows_and_keeps_the_metrics():
    full, brief = (
        tables("placement=centralized", f"log.level={level}", BRIEF) for level in ("full", "metrics")
    )
    assert full["messages"].height > 500 and brief["messages"].is_empty() and brief["contents"].is_empty()
    assert metrics(brief) == metrics(full) and metrics(full)["retransmissions"] > 0

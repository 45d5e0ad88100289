import polars as pl
import pytest

from dcep.archive.digest import frame_digest
from tests.support import PLACEMENTS, QUERIES, config, metrics, tables

ROUGH = ("scenario.speed=2", "query=hs_hc", "workload.rounds=2", "scenario.drain_s=3")


@pytest.mark.parametrize("scenario", ["lm_hd_chain", "lm_hd_rwp"])
@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.parametrize("query", QUERIES)
def test_the_invariant(scenario, placement, query):
    run = tables(
        f"scenario={scenario}", f"placement={placement}", f"query={query}", "network=ideal", "buffer_s=inf"
    )
    assert run["expected"].height == 5
    assert sorted(run["notifications"]["readings"].to_list()) == run["expected"]["readings"].to_list()
    assert run["notifications"]["expected_id"].sort().to_list() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_the_invariant_holds_over_the_radio_too(placement):
    query = "query.text=(A[value > 30]{2} | D[value > 60]) -> (E & F[value < 50] within 1s) within 6s"
    run = tables(f"placement={placement}", query, "workload=periodic", "scenario.speed=0.75", "buffer_s=inf")
    assert metrics(run)["retransmissions"] > 0 and run["expected"].height > 10
    assert sorted(run["notifications"]["readings"].to_list()) == sorted(run["expected"]["readings"].to_list())


def test_the_policy_changes_neither_movement_nor_readings():
    runs = [tables(f"placement={placement}", "query=hs_hc", "seed=4") for placement in PLACEMENTS]
    for table in "trajectories", "links", "readings", "expected":
        assert len({frame_digest(run[table]) for run in runs}) == 1
    assert len({frame_digest(run["messages"]) for run in runs}) == 3


def test_another_seed_gives_other_rows():
    first, second = tables("seed=1"), tables("seed=2")
    assert not any(first[table].equals(second[table]) for table in ("trajectories", "readings", "messages"))


@pytest.fixture(scope="module", params=["placement=centralized", "placement=heuristic buffer_s=2"])
def rough(request):
    return tables(*ROUGH, *request.param.split())


def test_each_message_is_a_path_that_ends_at_its_destination_or_with_a_cause(rough):
    hops = rough["messages"].sort("message_id", "hop")
    assert hops["outcome"].null_count() == 0 and {"delivered", "out_of_range", "no_route"} <= set(
        hops["outcome"]
    )
    assert hops["message_id"].unique().to_list() == rough["contents"]["message_id"].to_list()
    last = pl.col("hop") == pl.col("hop").max().over("message_id")
    checks = hops.select(
        numbered=pl.col("hop") == pl.int_range(pl.len()).over("message_id"),
        joined=pl.col("sender") == pl.col("receiver").shift().over("message_id").fill_null(pl.col("origin")),
        timed=pl.col("time_ns") == pl.col("end_ns").shift().over("message_id").fill_null(pl.col("time_ns")),
        goes_on=last | (pl.col("outcome") == "delivered"),
        ends=~last | (pl.col("outcome") != "delivered") | (pl.col("receiver") == pl.col("destination")),
    )
    assert checks.select(pl.all().all(ignore_nulls=False)).row(0) == (True,) * 5


def test_every_reading_and_event_can_be_followed_to_its_end(rough):
    made = {*rough["readings"]["reading_id"], *rough["events"]["event_id"]}
    used = {id for inputs in rough["events"]["inputs"].to_list() for id in inputs}
    discarded = set(rough["discards"].filter(pl.col("cause") != "duplicate")["event_id"])
    carried = rough["contents"].drop_nulls("event_id").join(rough["messages"], on="message_id")
    arrived = carried.filter(pl.col("receiver") == pl.col("destination"), outcome="delivered")
    never_arrived = set(carried["event_id"]) - set(arrived["event_id"])
    ends = [used, discarded, never_arrived, set(rough["notifications"]["event_id"])]
    assert sorted(id for end in ends for id in end) == sorted(made)


def test_beacons_are_always_totalled_and_logging_them_changes_nothing_else():
    plain, logged = tables("query=ls_lc"), tables("query=ls_lc", "log.beacons=true")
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
    full, brief = (tables("placement=centralized", f"log.level={level}") for level in ("full", "metrics"))
    assert full["messages"].height > 500 and brief["messages"].is_empty() and brief["contents"].is_empty()
    assert metrics(brief) == metrics(full) and metrics(full)["retransmissions"] > 0

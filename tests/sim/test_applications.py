"""Continuous queries, range queries and proximity events, on one stack."""

import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow

RANGES = (
    *("mobile_query=reactive", "network=ideal", "workload.duration_s=60"),
    *("mobile_query.start_s=20", "mobile_query.consumers=2", "mobile_query.patience_s=null"),
)
ALL = *RANGES, "continuous=true", "proximity=warning", "query.text=A | T", "mobile_query.text=A[value > 80]"


def missed(run):
    """By query: how many events were expected, and how many of those were not notified."""
    found = run["notifications"].select("query_id", "expected_id", seen=True).unique()
    events = run["expected"].join(found, on=["query_id", "expected_id"], how="left")
    counts = events.group_by("query_id").agg(pl.len(), pl.col("seen").null_count())
    return {query: own for query, *own in counts.rows()}


def crash(node, at_s, for_s):
    return f"faults.scripted=[{{kind:crash,node:{node},at_s:{at_s},for_s:{for_s}}}]"


def test_each_application_gets_what_it_would_alone():
    run = tables(*ALL)
    ranges = missed(tables(*RANGES, "query.text=A[value > 80]"))
    continuous = tables("scenario=road_grid", "workload=roadside", *RANGES[1:3], "query.text=A | T")
    assert missed(run) == missed(continuous) | {query + 1: own for query, own in ranges.items()}
    assert all(count > 5 and not lost for count, lost in missed(run).values())
    events = tables("scenario=road_grid", "network=ideal", "proximity=warning")
    assert run["deliveries"].height > 0 and all(
        run[name].equals(events[name]) for name in ("due", "deliveries")
    )
    assert run["publications"].height == 10  # they keep to their own duration
    assert pl.concat([run["readings"]["reading_id"], run["events"]["event_id"]]).is_unique().all()


def test_queries_end_with_their_readings_though_proximity_events_go_on():
    short, long = tables(*ALL), tables(*ALL, "proximity.duration_s=100")
    assert long["publications"].height == 100
    assert all(long[name].equals(short[name]) for name in ("ranges", "usage"))
    assert long["messages"].filter(kind="marker").height == short["messages"].filter(kind="marker").height


def test_rates_by_operator_are_the_continuous_querys():
    case = *RANGES, "continuous=true", "query.text=A & T", "mobile_query.text=A & B", "placement=optimal"
    plain, declared = (
        tables(*case, *rates)["hosts"].filter(pl.col("query_id") > 0)
        for rates in ([], ["objective.declared_hz={2:1000}"])
    )
    assert declared.equals(plain)


def test_a_request_for_what_a_run_has_anyway_keeps_its_id():
    assert config("continuous=true").run_id() == config().run_id()
    fed = "proximity=warning", "workload=proximity", "query.text=A", "workload.subjects={A:warning}"
    assert config(*fed, "continuous=true").run_id() == config(*fed).run_id()


def test_a_crash_befalls_them_all():
    """Node 0 is the sink, the coordinator of ranges, and the producer."""
    run = tables(*ALL, crash(0, 5, 25), "data_store=persistent")
    down = pl.col("time_ns").is_between(35 * SECOND, 60 * SECOND, closed="left")
    assert run["notifications"].filter(down).is_empty() and run["deliveries"].filter(down).is_empty()
    assert not any(lost for _, lost in missed(run).values()) and not run["publications"]["sent"].all()


@pytest.mark.parametrize("placement", ["centralized", "heuristic", "topology_tree", "fermat", "optimal"])
def test_a_policy_places_each_range(placement):
    run = tables(*RANGES, f"placement={placement}")
    measured, hosts = metrics(run), set(run["hosts"]["node"])
    assert measured["expected"] > 0 and (measured["recall"], measured["precision"]) == (1, 1)
    assert set(run["plans"]["outcome"]) == {"adopted"} and run["plans"].height == run["computations"].height
    assert hosts == {0} if placement == "centralized" else len(hosts) > 3
    assert (measured["placement_messages"] > 0) == (placement in ("heuristic", "fermat"))


@pytest.mark.parametrize("seed", range(1, 5))
def test_ranges_outlive_crashes_with_a_persistent_store(seed):
    faults = "faults.crash_every_s=40", "faults.crash_for_s=3", "faults.crashing=all", f"seed={seed}"
    case = (
        *RANGES,
        *faults,
        "mobile_query.abandon_s=null",
        "processing.event_s=0.05",
        "query.text=A[value > 50]",
    )
    kept, lost = tables(*case, "data_store=persistent"), tables(*case)
    unread = kept["discards"].filter(cause="source_down")["event_id"].implode()
    # A consumer that is down asks for no range.
    asked = kept["ranges"].join(kept["computations"], on=["query_id", "generation"])
    wanted = kept["expected"].join(asked, on=["query_id", "range_id"], how="semi")
    read = wanted.filter(~pl.col("readings").list.first().is_in(unread))
    assert metrics(kept)["true_positives"] == read.height > metrics(lost)["true_positives"]
    assert metrics(lost)["precision"] == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["placement=one_hop_neighbors"], "makes replicas"),
        (["objective.delay=1"], "choose a placement"),
        (["adaptation=periodic"], "does not apply to range queries; add a continuous query"),
        (["continuous=no"], "expected true or false"),
        (["mobile_query.text=A"], "needs continuous=true"),
        (["continuous=true", "mobile_query.text=A ->"], "mobile_query.text: "),
        (["continuous=true", "linger_s=1"], "linger_s"),
        (["resources.memory_bytes=100"], "continuous queries"),
    ],
)
def test_what_would_have_no_effect_is_refused(overrides, message):
    with pytest.raises(InputError, match=message):
        config(*RANGES, *overrides)

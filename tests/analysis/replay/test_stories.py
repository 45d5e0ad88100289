"""Stories and changes, held to the log without the viewer's code."""

from itertools import accumulate, pairwise

import polars as pl
import pytest

from dcep.analysis.replay.page import replay
from dcep.analysis.replay.thinning import Limits
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.study.reading import logged_run
from tests.analysis.replay.pages import altered, table

pytestmark = pytest.mark.slow


def shown(*folders, limits=None, wanted=()):
    return replay([logged_run(Archive(folder), None) for folder in folders], limits or Limits(), wanted)


def spans(columns):
    rows = pl.DataFrame(columns).with_columns(time_us=pl.col("gap_us").cum_sum())
    return rows.with_columns(end_us=pl.col("time_us") + pl.col("length_us"))


def stories(folder):
    """By key of the event."""
    tables = shown(folder).data["runs"][0]["tables"]
    steps, events = spans(tables["steps"]), tables["events"]
    return {
        key: steps[list(accumulate(gaps))] for key, gaps in zip(events["key"], events["story"], strict=True)
    }


def in_us(rows):
    return rows.with_columns(time_us=pl.col("time_ns") // 1000, end_us=pl.col("end_ns") // 1000)


def check_stories(folder):
    """Each hop is in the log, and together they lead each reading to the sink. Gives all steps."""
    told, hops = stories(folder), in_us(table(folder, "messages")).filter(outcome="delivered")
    left, came = (
        set(hops.select(*columns).rows())
        for columns in (("sender", "receiver", "time_us"), ("sender", "receiver", "end_us"))
    )
    readings = table(folder, "readings").rows_by_key("reading_id", named=True, unique=True)
    sinks = dict(table(folder, "queries").select("query_id", "sink").rows())
    notified = table(folder, "notifications").drop_nulls("expected_id").sort("time_ns", "event_id")
    assert len(told) == table(folder, "expected").height + table(folder, "due").height
    for row in notified.unique(["query_id", "expected_id"], keep="first").iter_rows(named=True):
        story, sink = told[f"{row['query_id']}:{row['expected_id']}"], sinks[row["query_id"]]
        assert story.select("kind", "way", "time_us").row(-1) == ("delivered", [sink], row["time_ns"] // 1000)
        assert story["time_us"].is_sorted() and story["length_us"].min() >= 0
        moves = story.filter(pl.col("kind").is_in(["sent", "moved"])).sort("end_us")
        for way, time_us, end_us in moves.filter(kind="sent").select("way", "time_us", "end_us").rows():
            assert (*way[:2], time_us) in left and (*way[-2:], end_us) in came
        for id in row["readings"]:
            since_us = {readings[id]["node"]: readings[id]["time_ns"] // 1000}
            for kind, way, time_us, end_us in moves.select("kind", "way", "time_us", "end_us").rows():
                if since_us.get(way[0], 2**63) <= (end_us if kind == "moved" else time_us):
                    since_us.setdefault(way[-1], end_us)
            assert sink in since_us
    steps = pl.concat(told.values())
    assert not steps["text"].str.contains("does not show").any()
    return steps


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("ferries", r"Ferry \d+ carries event"),
        ("contacts", "Node bob carries reading"),
        ("bundles", r"A bundle of \d events"),
        ("producers", "The producer's own copy of operator 0"),
        ("patient", "sends it again"),
        ("mixed", "of query 1"),
    ],
)
def test_each_delivered_event_goes_from_its_sources_to_its_sink(archive, name, words):
    assert check_stories(archive(name))["text"].str.contains(words).any()


def test_a_gate_opens_when_the_request_comes(archive):
    steps, hops = check_stories(archive("pulled")), in_us(table(archive("pulled"), "messages"))
    asked = hops.filter(kind="request", receiver=pl.col("destination")).select("receiver", "end_us").rows()
    gates = (
        steps.filter(pl.col("text").str.contains("at a gate"))
        .select(pl.col("way").list.first(), "end_us")
        .rows()
    )
    requests = steps.filter(kind="request").select(pl.col("way").list.last(), "end_us").rows()
    assert gates and set(gates) == set(requests) <= set(asked)


def test_an_event_moves_with_the_operator_that_holds_it(archive):
    moved = check_stories(archive("moving")).filter(kind="moved")
    moves = in_us(table(archive("moving"), "migrations")).filter(pl.col("state_events") > 0)
    logged = moves.select(pl.concat_list("origin", "destination"), "time_us", "end_us").rows()
    assert moved.height and all(move in logged for move in moved.select("way", "time_us", "end_us").rows())


def test_a_proximity_event_goes_by_broadcasts_that_were_heard(archive):
    folder = archive("ambulance")
    told, senders = stories(folder), table(folder, "messages").select("message_id", "sender")
    heard = (
        table(folder, "receptions")
        .join(senders, "message_id")
        .join(table(folder, "broadcasts"), "message_id")
    )
    heard = set(heard.select("publication_id", "sender", "receiver").rows())
    made = (
        table(folder, "deliveries")
        .filter(verdict="true")
        .join(table(folder, "publications"), "publication_id")
    )
    made = made.join(table(folder, "subscriptions").select("subscription_id", "node"), "subscription_id")
    for row in made.iter_rows(named=True):
        story = told[f"p{row['publication_id']}:{row['subscription_id']}"]
        hops = [hop for way in story.filter(kind="sent")["way"] for hop in pairwise(way)]
        assert [row["producer"], *(to for _, to in hops)] == [*(at for at, _ in hops), row["node"]]
        assert {(row["publication_id"], *hop) for hop in hops} <= heard
        assert story["time_us"][-1] == row["time_ns"] // 1000


def test_past_the_limits_a_wanted_event_is_still_followed(archive):
    folder, limits = archive("many"), Limits(marks=10, steps=1)
    small = shown(folder, limits=limits)
    events = small.data["runs"][0]["tables"]["events"]
    assert len(events["key"]) <= 10 and sum(events["followed"]) == 1
    assert f"1 of {table(folder, 'expected').height} events can be followed" in small.warnings[-1]
    assert "20:3" not in events["key"]
    events = shown(folder, limits=limits, wanted=["20:3"]).data["runs"][0]["tables"]["events"]
    assert events["followed"][events["key"].index("20:3")]
    with pytest.raises(InputError, match="--event 3: expected an expected event, such as 0:0"):
        shown(folder, wanted=["3"])


def test_reconfigurations_new_placements_and_cut_links_are_in_words(archive, tmp_path):
    def adding(**row):
        return lambda rows: pl.concat([rows, pl.DataFrame(row)], how="diagonal_relaxed").cast(rows.schema)

    at = {"time_ns": 95 * 10**9, "query_id": 0}
    folder = altered(
        archive("bundles"),
        tmp_path / "changed",
        reconfigurations=adding(
            **at, mobility_class="hm_ld", placement="remote_areas", carry=True, generation=1
        ),
        hosts=adding(**at, operator_id=0, replica=1000, node=4),
        faults=adding(time_ns=96 * 10**9, kind="outage", node=2, other=3),
    )
    changes = spans(shown(folder).data["runs"][0]["tables"]["changes"])
    assert changes.select(pl.col("time_us") // 10**6, "text").rows()[1:] == [
        (91, "The links of node 0 are out."),
        (95, "The sink of the query reconfigures for the mobility class hm_ld: "
            "placement remote_areas, with carried messages."),
        (95, "The query is placed anew, on node 4."),
        (96, "The link between node 2 and node 3 is out, for good."),
    ]  # fmt: skip

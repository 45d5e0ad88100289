"""Sharing, replicas, adaptation, reconfiguration and constraints, in one run."""

import random
from collections import Counter

import polars as pl
import pytest

from dcep.apps.continuous.migration import Migrator
from dcep.core.units import NEVER
from dcep.placement.base import host
from dcep.placement.baselines import Random
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, Cut, play
from tests.apps.continuous.test_invariant import drawn, expected
from tests.apps.continuous.test_migration import LEFT_BEHIND, LOSSLESS, restless
from tests.cep.random_queries import random_rows, readings_of, text_of
from tests.support import metrics, summaries, tables

pytestmark = pytest.mark.slow


def overlapping(chance, placement, migration):
    """Three queries with a part in common. One of them may leave, after the others have borrowed from it."""
    rows = random_rows(chance)
    common, sinks = text_of(drawn(chance, rows)), [chance.randrange(NODES)] * 2 + [chance.randrange(NODES)]
    texts = chance.sample([common, common, f"({common}) | C", f"({common}) & B within 3s"], 3)
    asked = [Asked(text, sink, chance.uniform(-20, -19)) for text, sink in zip(texts, sinks, strict=True)]
    if chance.random() < 0.3:
        asked[0] = asked[0]._replace(end_s=chance.uniform(0, 10))
    cuts = [
        (chance.randrange(1, NODES), at := chance.uniform(0, 25), at + chance.uniform(0, 12)) for _ in "ab"
    ]
    notes = play(
        Cut(lambda kind, copy: None if chance.random() < 0.06 else chance.uniform(0, 0.3), cuts),
        asked,
        readings_of(rows),
        placement,
        NEVER,
        {stream: chance.randrange(NODES) for stream in "ABC"},
        START_NS,
        share=True,
        overrides=[f"migration={migration}", f"transport={chance.choice(TRANSPORTS)}"],
        adaptation=migration and restless(),
    )
    return notes, {id: sorted(expected(each, rows)) for id, each in enumerate(asked) if each.end_s is None}


@pytest.mark.parametrize("migration", LOSSLESS)
def test_queries_that_share_and_move_keep_the_invariant(migration, monkeypatch):
    monkeypatch.setattr("dcep.core.randomness.Stream.below", crowded)
    both = 0
    for seed in range(40):
        notes, wanted = overlapping(random.Random(f"{migration} {seed}"), "random", migration)
        assert {id: sorted(event.readings() for event in notes.events[id]) for id in wanted} == wanted, seed
        assert not LEFT_BEHIND & set(notes.causes()), seed
        borrowers = {row.query_id for row in notes.of("shares")}
        both += any(move.query_id in borrowers for move in notes.of("migrations"))
    assert both > 12


def crowded(stream, count):
    """Random hosts among three nodes, so that equal operators meet."""
    return int(stream.uniform() * (3 if count == NODES else count))


def test_queries_with_replicas_share_their_other_operators():
    shared = 0
    for seed in range(40):
        notes, wanted = overlapping(random.Random(seed), "one_hop_neighbors", "freeze")
        found = {id: {event.readings() for event in notes.events[id]} for id in wanted}
        assert found == {id: set(events) for id, events in wanted.items()}, seed
        shared += bool(notes.of("shares"))
    assert shared > 10


CHANGING = (
    *("scenario=changing", "placement=automatic", "query=ls_lc_far", "middleware.marker_interval_s=20"),
    *("workload.rounds=30", "workload.period_s=20", "placement.patience_s=20"),
)
SHARING = "queries.copies=1", "queries.share=true"
ADAPTING = "adaptation=periodic", "adaptation.min_gain=0"


@pytest.mark.parametrize("others", [SHARING, ADAPTING, (*SHARING, *ADAPTING), ("constraints.pinned={2:5}",)])
def test_a_query_that_is_reconfigured_also_shares_adapts_and_obeys_pins(others):
    run = tables(*CHANGING, *others)
    assert summaries(run)["query_metrics"].select("delivery_ratio", "false_positives").unique().rows() == [
        (1, 0)
    ]
    assert run["reconfigurations"]["generation"].max() > 0
    assert run["shares"].is_empty() == (SHARING[0] not in others)
    assert run["plans"].filter(trigger="periodic").is_empty() == (ADAPTING[0] not in others)
    assert (set(run["hosts"].filter(operator_id=2)["node"]) == {5}) == ("pinned" in others[0])


def most_on_a_node(run):
    changes = pl.concat([run["removals"].with_columns(by=-1), run["hosts"].with_columns(by=1)])
    counts, most = Counter(), 0
    for node, by in changes.sort("time_ns", "by").select("node", "by").rows():
        counts[node] += by
        most = max(most, counts[node])
    return most


THESIS = (
    *("network=ideal", "query=ls_hc", "scenario.speed=1", "workload.rounds=100", "placement=optimal"),
    *("adaptation=thesis", "adaptation.hold_s=0", "adaptation.threshold_hops=1", "constraints.capacity=1"),
)


def test_the_thesis_moves_no_operator_past_a_constraint():
    run = tables(*THESIS)
    reasons = run["plans"].filter(trigger="thesis").select("outcome", "reason").unique().rows()
    assert set(reasons) == {("adopted", None), ("kept", "its plan exceeds a node's capacity")}
    assert most_on_a_node(run) == 1 and metrics(run)["migrations"] > 3 and metrics(run)["delivery_ratio"] == 1
    assert most_on_a_node(tables(*THESIS[:-1])) > 1


def test_an_order_that_is_refused_holds_up_no_other_request(monkeypatch):
    """The host cannot move its operator just when the first order comes, as if that were lent."""
    obey, orders = Migrator._obey, []

    def obey_later(migrator, order, origin):
        orders.append(order)
        with monkeypatch.context() as patch:
            if len(orders) == 1:
                patch.setattr(migrator, "may_move", lambda hosted: False)
            obey(migrator, order, origin)

    monkeypatch.setattr(Migrator, "_obey", obey_later)
    run = tables(*THESIS)
    assert run["migrations"].height == len(orders) - 1 > 2 and most_on_a_node(run) == 1


def test_a_query_that_is_placed_anew_keeps_to_capacities(monkeypatch):
    """The policy chooses the dead host again, and the sink has no room."""
    monkeypatch.setattr(
        Random, "place", lambda self, operators, view: {each.id: host(7) for each in operators}
    )
    run = tables(
        *("network=ideal", "workload.rounds=60", "placement=random", "constraints.capacities={0:0}"),
        "faults.scripted=[{kind:crash,node:7,at_s:5}]",
    )
    assert run["plans"].filter(trigger="failure").height == 1 and metrics(run)["delivery_ratio"] == 1
    assert 0 not in run["hosts"]["node"]

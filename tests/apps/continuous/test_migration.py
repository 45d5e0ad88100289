"""Operators that move all the time, while links are cut and hosts crash."""

import random
from collections import Counter, defaultdict

import pytest

from dcep.apps.continuous.transfer import Upstream
from dcep.core.units import NEVER, SECOND
from dcep.placement.triggers import Periodic
from tests.apps.continuous.stage import NODES, ROWS, START_NS, TRANSPORTS, Asked, Cut, play, prompt
from tests.apps.continuous.test_invariant import drawn, expected
from tests.cep.random_queries import FEATURES, random_rows, readings_of, text_of
from tests.support import readings

pytestmark = pytest.mark.slow

LOSSLESS = ["freeze", "side_by_side", "rebuild"]
LEFT_BEHIND = {"late", "still_buffered", "still_queued", "still_unclaimed", "still_stored", "still_migrating"}


class Restless(Periodic):
    """Takes every plan. It stops after a while, so that the run can end."""

    plans: list

    def is_due(self, outlook):
        return len(self.plans) < 14

    def is_worth(self, old_cost, new_cost):
        self.plans.append(new_cost)
        return True


def restless(failure_s=None):
    return Restless(
        kind="periodic",
        period_s=1,
        hold_s=0,
        min_gain=0,
        failure_s=failure_s,
        replay_s="inf",
        report_s=0,
        plans=[],
    )


def stormy(chance, migration, placement="random", crashes=False, failure_s=None, overrides=(), end_s=None):
    rows = random_rows(chance)
    query, sink = drawn(chance, rows), chance.randrange(NODES)
    asked = Asked(text_of(query), sink, subscribed_s=-20, end_s=end_s)
    sources = {stream: chance.randrange(NODES) for stream in "ABC"}

    def span():
        return (at := chance.uniform(0, 25)), at + chance.uniform(0.1, 12)

    network = Cut(
        lambda kind, copy: None if chance.random() < 0.06 else chance.uniform(0, 0.3),
        [(chance.randrange(1, NODES), *span()) for _ in range(4)],
    )
    relays = [node for node in range(NODES) if node not in sources.values()]
    notes = play(
        network,
        [asked],
        readings_of(rows),
        placement,
        NEVER,
        sources,
        START_NS,
        overrides=[
            f"migration={migration}",
            f"transport={chance.choice(TRANSPORTS)}",
            f"migration.state_bytes={chance.choice([0, 15000])}",
            *overrides,
        ],
        faults=[("crash", node, *span()) for node in chance.sample(relays, 6)] if crashes else (),
        adaptation=restless(failure_s),
        event_s=chance.choice([0, 0, 0.3]),
    )
    return notes, query, sorted(expected(asked, rows))


def notified(notes):
    return sorted(ids for _, ids in notes.notified)


def most_owners(notes):
    """Of any operator of one generation, at any point of the log."""
    owners, most = defaultdict(set), 0
    for record in notes.records:
        if type(record) in (ROWS["hosts"], ROWS["removals"]):
            own = owners[record.operator_id, record.replica]
            assert (record.node in own) == (type(record) is ROWS["removals"])
            own ^= {record.node}
            most = max(most, len(own))
    return most


def interrupted(notes):
    """The moves with state that were held up by more than losses explain."""
    return sum(
        move.state_events > 0 and move.end_ns - move.time_ns > 5 * SECOND for move in notes.of("migrations")
    )


@pytest.mark.parametrize("migration", LOSSLESS)
def test_lossless_strategies_keep_the_invariant(migration):
    tested, causes, owners, held_up = Counter(), Counter(), Counter(), 0
    for seed in range(120):
        crashes = bool(seed % 2)
        chance = random.Random(f"{migration} {crashes} {seed}")
        overrides = [
            "data_store=persistent",
            f"splitting={chance.choice(['operators'] * 3 + ['leaves', 'whole'])}",
        ]
        notes, query, wanted = stormy(chance, migration, crashes=crashes, overrides=overrides)
        assert notified(notes) == wanted, seed
        tested.update(query.features() if wanted and notes.of("migrations") else ())
        causes.update(notes.causes())
        owners[most_owners(notes)] += 1
        held_up += interrupted(notes)
    assert tested.keys() == FEATURES and held_up > 20
    assert not causes.keys() & {*LEFT_BEHIND, "state_lost"}
    assert (max(owners) > 1) == (causes["doubled"] > 0) == (migration == "side_by_side")


@pytest.mark.parametrize("migration", ["drop", *LOSSLESS])
def test_what_loses_state_says_so_and_still_has_one_owner(migration):
    lossy = 0
    for seed in range(40):
        notes, _, wanted = stormy(random.Random(f"{migration} {seed}"), migration, crashes=True)
        lost = {"state_lost", "crashed"} & set(notes.causes())
        assert notified(notes) == wanted or lost, seed
        # An instance that resumes empty may make events before the progress that its twin has promised.
        excused = {"late"} if migration == "side_by_side" and "state_lost" in lost else set()
        assert not (LEFT_BEHIND - excused) & set(notes.causes()), seed
        assert most_owners(notes) == 1 or migration == "side_by_side"
        lossy += notified(notes) != wanted
    assert lossy


@pytest.mark.parametrize("migration", LOSSLESS)
def test_hosts_that_are_given_up_cost_no_event(migration):
    recoveries = 0
    for seed in range(40):
        chance = random.Random(f"{migration} {seed}")
        notes, _, wanted = stormy(
            chance, migration, crashes=True, failure_s=2, overrides=["data_store=persistent"]
        )
        assert notified(notes) == wanted, seed
        assert most_owners(notes) == 1 or migration == "side_by_side"
        recoveries += sum(plan.trigger == "failure" for plan in notes.of("plans"))
    assert recoveries > 20


@pytest.mark.parametrize("migration", ["drop", *LOSSLESS])
def test_an_unsubscription_catches_up_with_every_operator(migration):
    for seed in range(30):
        chance = random.Random(f"{migration} {seed}")
        notes, _, _ = stormy(
            chance, migration, failure_s=chance.choice([None, 2]), end_s=chance.uniform(-10, 20)
        )
        assert sorted(each[1:] for each in notes.of("removals")) == sorted(
            each[1:] for each in notes.of("hosts")
        )
        assert not any(cause.startswith("still_") for cause in notes.causes()), seed


@pytest.mark.parametrize(
    "placement", ["heuristic", "remote_areas", "one_hop_neighbors", "bellman_ford", "mopa", "fermat"]
)
def test_any_policy_adapts_without_loss(placement):
    for seed in range(15):
        chance = random.Random(f"{placement} {seed}")
        overrides = ["data_store=persistent", "middleware.planning_s=6"]
        notes, _, wanted = stormy(chance, "freeze", placement, True, 2, overrides)
        if "not_subscribed" not in notes.causes():
            assert set(notified(notes)) == set(wanted), seed


def test_a_host_that_never_comes_back_is_replaced():
    #  A and B are on 3 and 4, so their & runs on 1. In the heap, routes outlive a node in the middle.
    rows = readings("A@0 B@1 A@2 B@8 A@30 B@31")
    notes = play(
        Cut(lambda kind, copy: 0.001, []),
        "A & B",
        rows,
        "topology_tree",
        NEVER,
        start_ns=START_NS,
        faults=[("crash", 1, 5, None)],
        adaptation=restless(failure_s=10).model_copy(update={"plans": [0] * 99}),
    )
    assert notified(notes) == [(0, 1), (2, 3), (4, 5)]
    assert [(each.replica, each.node) for each in notes.of("hosts") if each.operator_id == 2] == [
        (0, 1),
        (1000, 0),
    ]
    assert [plan.time_ns for plan in notes.of("plans")] == [START_NS + 16 * SECOND]


def test_without_adaptation_nothing_moves():
    notes = play(prompt(), "A & B", readings("A@0 B@1"), "random")
    assert len(notes.of("hosts")) == 3 and not notes.of("migrations") and notified(notes) == [(0, 1)]


@pytest.mark.parametrize(("release_events", "fewest", "most"), [("null", 600, 600), (32, 1, 66)])
def test_upstream_buffers_shrink_as_operators_are_done(release_events, fewest, most, monkeypatch):
    """Both leaves take each reading, so that a source keeps it until both have released it."""
    sizes, begin = [], Upstream.__init__

    def watched(upstream, *arguments):
        begin(upstream, *arguments)
        sizes.append(upstream.__len__)

    monkeypatch.setattr(Upstream, "__init__", watched)
    rows = readings([(id / 10, "A", 0) for id in range(600)])
    overrides = ["migration=rebuild", f"migration.release_events={release_events}"]
    idle = restless().model_copy(update={"plans": [0] * 99})
    notes = play(
        prompt(),
        "A[value > 1] | A[value > 2]",
        rows,
        "centralized",
        NEVER,
        overrides=overrides,
        adaptation=idle,
    )
    assert notes.causes().count("filtered") == 1200 and fewest <= sum(size() for size in sizes) <= most

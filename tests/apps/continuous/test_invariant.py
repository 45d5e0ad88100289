"""With an endless buffer, whatever the network loses, delays or repeats, queries get the reference events."""

import random
from collections import Counter

import pytest

from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from dcep.core.units import NEVER, SECOND
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, Cut, play
from tests.cep import definition
from tests.cep.random_queries import FEATURES, random_query, random_rows, readings_of, text_of
from tests.support import PLACEMENTS

pytestmark = pytest.mark.slow


def drawn(chance, rows):
    """A query that does not explode."""
    while True:
        try:
            if len(definition.matches(query := random_query(chance), rows)) < 60:
                return query
        except definition.TooMany:
            pass


def played(chance, queries, rows, placement, sources=None, overrides=(), **more):
    """Under any of the transports."""
    network = Cut(lambda kind, copy: None if chance.random() < 0.12 else chance.uniform(0, 2), [])
    more["overrides"] = [f"transport={chance.choice(TRANSPORTS)}", *overrides]
    sources = sources or {stream: chance.randrange(NODES) for stream in "ABC"}
    costs = {
        "event_s": chance.choice([0, 0, 0.4]),
        "event_s_by_kind": chance.choice([{}, {"leaf": 0}, {"then": 2}]),
    }
    return play(network, queries, readings_of(rows), placement, NEVER, sources, **costs, **more)


def expected(asked, rows):
    own = [reading for reading in readings_of(rows) if asked.start_s <= reading.time_ns / SECOND]
    return Reference(compile_query(asked.text), own).readings


@pytest.mark.parametrize("placement", [*PLACEMENTS, "anywhere"])
def test_one_query(placement):
    tested, causes = Counter(), Counter()
    for seed in range(200):
        chance = random.Random(f"{placement} {seed}")
        query = drawn(chance, rows := random_rows(chance))
        asked = Asked(text_of(query), chance.randrange(NODES))
        hosts = placement if placement in PLACEMENTS else lambda _, chance=chance: chance.randrange(NODES)
        notes = played(chance, [asked], rows, hosts)
        assert sorted(ids for _, ids in notes.notified) == sorted(expected(asked, rows)), (seed, asked)
        tested.update(query.features() if notes.notified else ())
        causes.update(notes.causes())
    assert tested.keys() == FEATURES and causes["duplicate"] > 100
    assert not causes.keys() & {"late", "still_buffered", "still_queued", "still_unclaimed"}


@pytest.mark.parametrize("share", [False, True])
@pytest.mark.parametrize("placement", PLACEMENTS)
def test_queries_that_come_go_and_overlap(placement, share):
    shared = 0
    for seed in range(80):
        chance = random.Random(f"{placement} {seed}")
        rows = random_rows(chance)
        one, other = (text_of(drawn(chance, rows)) for _ in range(2))
        texts = [one, one, other, f"({one}) & C", f"A | ({other})"]
        # Some leave while they are being placed, some during the readings, and the others after them.
        ends_s = [-995, -985, 5, 12, *[900] * 5]
        queries = [
            Asked(
                chance.choice(texts),
                chance.choice([0, 0, 1, 9]),
                chance.choice([None, -998, -500]),
                chance.choice([0, 0, 7]),
                end_s,
            )
            for end_s in chance.choices(ends_s, k=5)
        ]
        queries = [q._replace(subscribed_s=None) if q.end_s < 0 else q for q in queries]
        notes = played(chance, queries, rows, placement, share=share)
        for id, asked in enumerate(queries):
            got, wanted = (
                Counter(event.readings() for event in notes.events[id]),
                Counter(expected(asked, rows)),
            )
            assert got == wanted if asked.end_s == 900 else got <= wanted, (seed, id, queries)
        assert sorted(each[1:] for each in notes.of("removals")) == sorted(
            each[1:] for each in notes.of("hosts")
        )
        assert not {"late", "still_partial", "still_buffered", "still_unclaimed"} & set(notes.causes())
        shared += len(notes.of("shares"))
    assert (shared > 100) if share else not shared


@pytest.mark.parametrize("splitting", ["operators", "leaves", "whole"])
@pytest.mark.parametrize("placement", ["remote_areas", "one_hop_neighbors"])
def test_replicas_add_only_duplicates_and_all_leave(placement, splitting):
    duplicated = 0
    for seed in range(60):
        chance = random.Random(f"{placement} {splitting} {seed}")
        asked = Asked(text_of(drawn(chance, rows := random_rows(chance))), chance.randrange(NODES), end_s=900)
        overrides = [f"splitting={splitting}", "transport.failure_s=null"]  # one generation, to count in
        notes = played(chance, [asked], rows, placement, overrides=overrides)
        root = max(each.operator_id for each in notes.of("hosts"))
        replicas = sum(each.operator_id == root for each in notes.of("hosts"))
        assert sorted(ids for _, ids in notes.notified) == sorted(expected(asked, rows) * replicas), (
            seed,
            asked,
        )
        assert sorted(each[1:] for each in notes.of("removals")) == sorted(
            each[1:] for each in notes.of("hosts")
        )
        duplicated += replicas > 1 and bool(notes.notified)
    assert duplicated > 1


@pytest.mark.parametrize("placement", ["heuristic", "centralized", "one_hop_neighbors"])
def test_scarcity_and_crashes_with_a_persistent_store_lose_nothing(placement):
    deactivated = 0
    for seed in range(80):
        chance = random.Random(f"{placement} {seed}")
        asked = Asked(text_of(drawn(chance, rows := random_rows(chance))), chance.randrange(NODES))
        sources = {stream: chance.randrange(NODES) for stream in "ABC"}
        faults = [
            (
                "scarcity" if node in sources.values() else chance.choice(["scarcity", "crash"]),
                node,
                at,
                at + length,
            )
            for node in [*range(NODES)] * 2
            for at, length in [(chance.choice([-999, 0]) + chance.uniform(0, 25), chance.uniform(0.1, 20))]
        ]
        overrides = ["data_store=persistent", f"resources.memory_bytes={chance.choice([1500, 10**6])}"]
        notes = played(chance, [asked], rows, placement, sources, faults=faults, overrides=overrides)
        if "out_of_memory" not in notes.causes():
            assert {ids for _, ids in notes.notified} == set(expected(asked, rows)), (seed, asked)
            assert not {"late", "still_buffered", "still_queued", "still_stored"} & set(notes.causes())
            deactivated += bool(notes.of("activations") and notes.notified)
    assert deactivated > 20


@pytest.mark.parametrize("placement", ["remote_areas", "one_hop_neighbors"])
def test_a_volatile_store_loses_nothing_while_one_replica_stays_whole(placement):
    """The sink's neighbours are 0, 3 and 4, and the ferries 5, 6 and 9."""
    replicas, emptied = [0, 3, 4] if placement == "one_hop_neighbors" else [5, 6, 9], 0
    for seed in range(90):
        chance = random.Random(f"{placement} {seed}")
        splitting = chance.choice(["operators", "leaves"])
        asked = Asked(text_of(drawn(chance, rows := random_rows(chance))), sink=1)
        sources = dict(zip("ABC", chance.sample([2, 7, 8, 10, 11, 12], 3), strict=True))
        faults = [
            (
                "crash",
                node,
                at := chance.uniform(-2, 25),
                chance.choice([at + chance.uniform(0.1, 20)] * 5 + [None]),
            )
            for node in chance.sample(replicas, 2) * chance.randint(1, 2)
        ]
        notes = played(chance, [asked], rows, placement, sources, [f"splitting={splitting}"], faults=faults)
        assert {ids for _, ids in notes.notified} == set(expected(asked, rows)), (seed, asked)
        emptied += bool("crashed" in notes.causes() and notes.notified)
    assert emptied > 3


@pytest.mark.parametrize("transport", ["adaptive", "hop_by_hop"])
def test_hosts_that_die_for_good_cost_no_event(transport):
    recoveries = 0
    for seed in range(60):
        chance = random.Random(f"{transport} {seed}")
        asked = Asked(text_of(drawn(chance, rows := random_rows(chance))))
        sources = {stream: chance.randrange(7, NODES) for stream in "ABC"}
        network = Cut(lambda kind, copy: None if chance.random() < 0.1 else chance.uniform(0, 0.5), [])  # noqa: B023
        doomed = set(range(1, NODES)) - set(sources.values())
        faults = [("crash", node, chance.uniform(0, 25), None) for node in doomed]
        more = {"faults": faults, "overrides": [f"transport={transport}"]}
        notes = play(network, [asked], readings_of(rows), "random", NEVER, sources, START_NS, **more)
        assert sorted(ids for _, ids in notes.notified) == sorted(expected(asked, rows)), (seed, asked)
        recoveries += bool(notes.of("plans") and notes.notified)
    assert recoveries > 5

"""Streams with many producers, and groups that are placed on their own."""

import math
import random
from collections import Counter

import pytest

from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from dcep.core.readings import Reading
from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from dcep.placement.base import Policy, by_group, host, on_producers, replicate
from tests.apps.continuous.stage import NODES, START, START_NS, TRANSPORTS, Asked, Cut, Scripted, play, prompt
from tests.apps.continuous.test_migration import restless
from tests.cep import definition
from tests.cep.random_queries import grouped, random_query, random_rows, readings_of, text_of, with_groups


class Scatter(Policy):
    """Every kind of decision, at random."""

    spreads = replicates = True

    def place(self, operators, view):
        chance, decisions = random.Random(view.random.uniform()), {}
        for operator in operators:
            below = [decisions[child] for child in operator.children]
            nodes = chance.sample(range(NODES), chance.randint(1, 3))
            choices = [host(nodes[0]), on_producers(nodes[0]), on_producers(nodes[0])]
            if operator.group and not any(each.replicas and not each.groups for each in below):
                choices += [by_group(chance.choice(operator.group), nodes, {1: chance.randrange(NODES)})] * 2
                choices += [each for each in below if each.groups and each.groups.attribute in operator.group]
            if operator.parent is not None and chance.random() < 0.1:
                choices = [replicate(nodes)]
            decisions[operator.id] = chance.choice(choices)
        return decisions


def taken_by(chance, rows, sources):
    """In order of time, stream and producer, as in a run."""
    nodes = {stream: at if isinstance(at, tuple) else (None,) for stream, at in sources.items()}
    owned = [(reading, chance.choice(nodes[reading.stream])) for reading in readings_of(rows)]
    owned.sort(key=lambda each: (each[0].time_ns, each[0].stream, each[1] or 0))
    counts, readings = Counter(), []
    for id, (reading, node) in enumerate(owned):
        attributes = reading.attributes | {"producer": node or 0}
        readings.append(
            Reading(id, reading.time_ns, reading.stream, counts[reading.stream, node], attributes, node)
        )
        counts[reading.stream, node] += 1
    return readings


def drawn(chance):
    """A query that does not explode, its readings, and their sources."""
    crowd = tuple(sorted(chance.sample(range(NODES), 3)))
    sources = {
        stream: chance.choice([crowd, crowd, crowd, crowd[1:], chance.randrange(NODES)]) for stream in "ABC"
    }
    rows = with_groups(chance, random_rows(chance))
    while True:
        try:
            query = grouped(chance, random_query(chance))
            if len(definition.matches(query, rows)) < 60:
                text = text_of(query)
                if chance.random() < 0.6:
                    text = text.replace("by id", "by producer").replace(", id", ", producer")
                return text, taken_by(chance, rows, sources), sources
        except definition.TooMany:
            pass


def lossy(chance, most_s=2):
    return Cut(lambda kind, copy: None if chance.random() < 0.12 else chance.uniform(0, most_s), [])


def notified(notes):
    return sorted(ids for _, ids in notes.notified)


def expected(text, readings):
    return sorted(Reference(compile_query(text), readings).readings)


def places(notes, table):
    return sorted(each[1:] for each in notes.of(table))


@pytest.mark.slow
@pytest.mark.parametrize(
    "placement", ["scatter", "heuristic", "centralized", "topology_tree", "bellman_ford"]
)
def test_the_invariant_holds_and_everything_leaves_with_its_query(placement):
    matched, spread = 0, Counter()
    for seed in range(120 if placement == "scatter" else 20):
        chance = random.Random(f"{placement} {seed}")
        text, readings, sources = drawn(chance)
        notes = play(
            lossy(chance, 0.2 if placement == "bellman_ford" else 2),
            [Asked(text, chance.randrange(NODES), end_s=900)],
            readings,
            placement.replace("scatter", "heuristic"),
            NEVER,
            sources,
            overrides=[
                f"transport={chance.choice(TRANSPORTS)}",
                *chance.choice([[], [], ["splitting=leaves"]]),
            ],
            policy=Scatter() if placement == "scatter" else None,
            patience_s=chance.choice([math.inf, 300]),
            event_s=chance.choice([0, 0, 0.4]),
        )
        assert notified(notes) == expected(text, readings), (seed, text)
        assert not set(notes.causes()) & {"late", "still_buffered", "still_queued", "still_unclaimed"}, seed
        assert places(notes, "removals") == places(notes, "hosts"), (seed, text)
        matched += bool(notes.notified)
        spread.update({each.attribute for each in notes.of("spreads")} if notes.notified else ())
    assert matched > 5
    assert placement != "scatter" or min(spread[key] for key in (None, "lane", "producer")) > 2


@pytest.mark.slow
def test_it_holds_while_producers_come_and_go():
    """Each reading gets through within the patience, though nobody knows who is yet to come, or has left."""
    matched = silences = 0
    for seed in range(60):
        chance = random.Random(seed)
        text, readings, sources = drawn(chance)
        crowd = {node for at in sources.values() if isinstance(at, tuple) for node in at} - set(
            sources.values()
        )
        present = {
            node: [(at := chance.uniform(-5, 12), at + chance.uniform(5, 15))] for node in sorted(crowd)
        }
        readings = [
            each
            for each in readings
            if all(came <= each.time_ns / SECOND < left for came, left in present.get(each.producer, ()))
        ]
        network = Scripted(lambda kind, copy: chance.uniform(0, 0.3))  # noqa: B023
        more = {"present": present, "policy": Scatter(), "patience_s": 4}
        if readings:
            notes = play(network, text, readings, "heuristic", NEVER, sources, START_NS, **more)
            assert notified(notes) == expected(text, readings), (seed, text)
            matched, silences = matched + bool(notes.notified), silences + len(notes.of("silences"))
    assert matched > 15 and silences > 30


@pytest.mark.slow
@pytest.mark.parametrize("migration", ["freeze", "side_by_side", "rebuild"])
def test_it_holds_while_operators_migrate(migration):
    moves = 0
    for seed in range(6):
        chance = random.Random(f"{migration} {seed}")
        text, readings, sources = drawn(chance)
        more = {"overrides": [f"migration={migration}"], "adaptation": restless(), "patience_s": 200}
        notes = play(lossy(chance, 0.3), text, readings, "random", NEVER, sources, START_NS, **more)
        assert notified(notes) == expected(text, readings), (seed, text)
        moves += len(notes.of("migrations"))
    assert moves > 10


@pytest.mark.slow
def test_it_holds_where_hosts_die_and_queries_share():
    recoveries = shares = 0
    for seed in range(40):
        chance = random.Random(seed)
        text, readings, sources = drawn(chance)
        busy = {0, *(node for at in sources.values() for node in (at if isinstance(at, tuple) else [at]))}
        faults = [("crash", node, chance.uniform(0, 25), None) for node in range(NODES) if node not in busy]
        more = {"policy": Scatter(), "faults": faults} if seed % 2 else {"share": True}
        notes = play(
            lossy(chance, 0.3), [Asked(text)] * 2, readings, "heuristic", NEVER, sources, START_NS, **more
        )
        for events in notes.events[0], notes.events[1]:
            assert sorted(event.readings() for event in events) == expected(text, readings), (seed, text)
        recoveries += bool(notes.of("plans") and notes.notified)
        shares += len(notes.of("shares"))
    assert recoveries > 2 and shares > 10


def of(*rows):
    """Each is a time, a producer and a value of the stream A."""
    return [
        Reading(id, round(time_s * SECOND), "A", 0, {"value": value, "producer": node}, node)
        for id, (time_s, node, value) in enumerate(rows)
    ]


def delays_s(notes, readings):
    return [round((time_ns - START - readings[ids[-1]].time_ns) / SECOND) for time_ns, ids in notes.notified]


def test_a_producer_that_has_left_holds_the_stream_up_once():
    readings = of((1, 3, 1), (2, 4, 1), (6, 3, 1), (40, 3, 1), (60, 3, 0))
    more = {"sources": {"A": (3, 4)}, "present": {4: [(-50, 5)]}, "patience_s": 10}
    notes = play(prompt(), "count(A[value > 0], 0s) >= 1", readings, "centralized", NEVER, **more)
    assert delays_s(notes, readings) == [
        0,
        0,
        9,
        0,
    ]  # last heard just after 4 s, and given up at 15 s
    assert [(each.producer, each.progress_ns - START) for each in notes.of("silences")] == [(4, 4 * SECOND)]
    (holdup,) = notes.of("holdups")
    assert (holdup.producer, holdup.progress_ns - START, holdup.end_ns - START) == (
        4,
        4 * SECOND,
        15 * SECOND,
    )


def test_a_producer_that_is_yet_to_come_is_waited_for():
    readings = of((1, 3, 1), (30, 4, 1), (40, 3, 1), (60, 3, 0))
    more = {"sources": {"A": (3, 4)}, "present": {4: [(30, 100)]}, "patience_s": 10}
    notes = play(prompt(), "count(A[value > 0], 0s) >= 1", readings, "centralized", NEVER, **more)
    assert delays_s(notes, readings) == [10, 0, 0]
    assert {each.producer for each in notes.of("holdups")} == {4}
    assert round((notes.of("holdups")[-1].end_ns - START) / SECOND) == 30


@pytest.mark.parametrize(("text", "events"), [("A[value > 5] -> A[value > 5]", 2), ("A[value > 5]{2}", 4)])
def test_filters_run_on_the_producers_unless_a_block_needs_what_fails(text, events):
    network, readings = prompt(), of((1, 3, 9), (2, 4, 1), (3, 3, 1), (4, 4, 9))
    play(network, text, readings, "centralized", NEVER, {"A": (3, 4)})
    assert sum(kind == Kind.EVENT for _, kind, _ in network.sent) == events


def test_a_query_that_only_filters_waits_for_nobody():
    readings = of((1, 3, 9), (2, 3, 1), (9, 3, 1))
    notes = play(
        prompt(), "A[value > 5]", readings, "centralized", NEVER, {"A": (3, 4)}, present={4: [(50, 60)]}
    )
    assert delays_s(notes, readings) == [0]


def test_operators_on_a_producer_share_its_watermarks_and_send_only_their_matches():
    text = "(A{2} group by producer) -> (A{3} group by producer)"
    readings = [each._replace(sequence=each.id // 2) for each in of(*((t, 3 + t % 2, 1) for t in range(12)))]
    network = prompt()
    notes = play(network, text, readings, "producer_consumer", NEVER, {"A": (3, 4)})
    sent = Counter(kind for _, kind, _ in network.sent)
    assert notified(notes) == expected(text, readings) != []
    assert sent[Kind.EVENT] == 2 * (3 + 2) and sent[Kind.MARKER] <= 2 * 14  # one a second, and the last

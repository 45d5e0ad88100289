"""Pulled events, progress on request, early matches and bundles: none of them changes a result."""

import random
from collections import Counter

import pytest

from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from dcep.placement.base import Thrift
from dcep.placement.baselines import Random
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, Cut, play, prompt
from tests.apps.continuous.test_migration import LOSSLESS, restless
from tests.cep.random_queries import Part, grouped, random_query, readings_of, text_of, with_groups
from tests.support import seeds

pytestmark = pytest.mark.slow

SEEDS = seeds(40)
DECLARED = [
    f"objective.declared_hz={{A:{a},B:{b},C:{c}}}" for a, b, c in [(0.01, 9, 9), (9, 0.01, 9), (9, 9, 0.01)]
]
LEFT_BEHIND = {"late", "still_buffered", "still_queued", "still_unclaimed", "still_unasked", "still_unsent"}


class Thrifty(Random):
    """Any hosts, with any of the savings."""

    ways: tuple

    @property
    def thrift(self):
        return Thrift(*self.ways)


def skewed_rows(chance):
    """Full of ties. Rates differ widely, and change halfway. Some streams keep in step with A."""
    rows, ranges = [], {"value": 3, "id": 2, "x": 4, "y": 4, "radius": 2}
    for first in 0, 30:
        times = {
            s: [chance.randrange(first, first + 30) for _ in range(chance.choice([0, 2, 4, 40]))]
            for s in "ABC"
        }
        for stream in "ABC":
            for time in times["A" if chance.random() < 0.25 else stream]:
                rows.append(
                    {"time": time, "stream": stream} | {k: chance.randint(0, n) for k, n in ranges.items()}
                )
    rows.append({"time": 60, "stream": "A"} | dict.fromkeys(ranges, 0))
    return with_groups(chance, sorted(rows, key=lambda row: row["time"]))


def tame(part, chance, monotone):
    """With windows, so that it can pull, and no `+` that takes every combination."""
    if part.sign:
        part.window = part.window if part.window in (0, 1, 3) else chance.choice([1, 2, 4])
        if "+" in part.roles:
            part.select = chance.choice(["first", "last"])
        elif monotone:
            part.select, part.consume = "each", False
    for input in part.inputs:
        tame(input, chance, monotone)
    return part


def drawn(chance, rows):
    while True:
        query = tame(random_query(chance), chance, chance.random() < 0.3)
        if chance.random() < 0.2:
            grouped(chance, query)
        for _ in range(chance.choice([0, 0, 0, 1, 2])):
            sides = [query, tame(random_query(chance, chance.randint(1, 2)), chance, False)]
            query = Part(sign="|", inputs=chance.sample(sides, 2), roles=("", ""))
        if len(Reference(compile_query(text_of(query)), readings_of(rows)).events) < 300:
            return text_of(query)


def lossy(chance, storms):
    def span():
        return (at := chance.uniform(0, 60)), at + chance.uniform(0.1, 12)

    loss, most_s = chance.choice([(0, 0.01), (0.05, 0.3), *[(0.12, 2)] * storms])
    cuts = [(chance.randrange(1, NODES), *span()) for _ in range(2)]
    return Cut(lambda kind, copy: None if chance.random() < loss else chance.uniform(0, most_s), cuts)


def played(chance, placement, overrides=(), copies=1, network=None, **more):
    rows = skewed_rows(chance)
    text, network = (
        drawn(chance, rows),
        network or lossy(chance, "adaptation" not in more),
    )  # whose runs are short
    queries = [Asked(text, chance.randrange(NODES), subscribed_s=-20)]
    queries += [queries[0]._replace(text=chance.choice([text, f"A | ({text})"])) for _ in range(copies - 1)]
    sources = {stream: chance.randrange(NODES) for stream in "ABC"}
    overrides = ["communication=push_pull", chance.choice(DECLARED), *overrides]
    more = {"event_s": chance.choice([0, 0, 0, 0.05]), "overrides": overrides} | more
    notes = play(network, queries, readings_of(rows), placement, NEVER, sources, START_NS, **more)
    notes.requests = sum(kind is Kind.REQUEST for _, kind, _ in network.sent)
    shifted = [each._replace(time_ns=each.time_ns + START_NS) for each in readings_of(rows)]
    return notes, [(query.text, Reference(compile_query(query.text), shifted)) for query in queries]


def check(notes, references, seed, times=1):
    """Any simultaneous alternative of | will do."""
    for id, (text, reference) in enumerate(references):
        found = [reference.identify(event, event.readings()) for event in notes.events[id]]
        assert all(found), (seed, text)
        got = Counter(reference.readings[indices[0]] for indices in found)
        assert got == Counter(reference.readings * times), (seed, text)


def transport(chance):
    return f"transport={chance.choice(TRANSPORTS)}"


@pytest.mark.parametrize("placement", ["centralized", "heuristic", "random"])
def test_push_pull_is_exact(placement):
    causes = Counter()
    for seed in SEEDS:
        chance = random.Random(f"{placement} {seed}")
        notes, references = played(chance, placement, [transport(chance)], copies=2, share=seed % 2 == 1)
        check(notes, references, seed)
        causes.update(set(notes.causes()))
    assert causes["not_pulled"] > len(SEEDS) / 6 and not causes.keys() & LEFT_BEHIND


def test_replicas_pull_together():
    pulled = 0
    for seed in SEEDS:
        notes, references = played(random.Random(seed), "one_hop_neighbors", ["transport.failure_s=null"])
        root = max(each.operator_id for each in notes.of("hosts"))
        check(notes, references, seed, sum(each.operator_id == root for each in notes.of("hosts")))
        pulled += "not_pulled" in notes.causes()
    assert pulled > len(SEEDS) / 8


def thrifty(chance):
    return Thrifty(kind="random", ways=(True, *(chance.random() < 0.85 for _ in Thrift._fields[1:-2])))


@pytest.mark.parametrize("share", [False, True])
def test_thrift_is_exact(share):
    causes = Counter()
    for seed in SEEDS:
        chance = random.Random(f"{share} {seed}")
        more = {"policy": thrifty(chance), "copies": 1 + share, "share": share}
        notes, references = played(chance, "random", [transport(chance)], **more)
        check(notes, references, seed)
        causes.update(set(notes.causes()))
    assert causes["not_pulled"] > len(SEEDS) / 8 and not causes.keys() & LEFT_BEHIND


@pytest.mark.parametrize("migration", LOSSLESS)
def test_operators_that_ask_can_move(migration):
    moves = pulled = 0
    for seed in SEEDS[: len(SEEDS) // 2]:
        chance = random.Random(f"{migration} {seed}")
        more = {"policy": thrifty(chance) if seed % 2 else None, "adaptation": restless()}
        notes, references = played(chance, "random", [f"migration={migration}"], **more)
        check(notes, references, seed)
        moves, pulled = moves + len(notes.of("migrations")), pulled + ("not_pulled" in notes.causes())
    assert moves > len(SEEDS) and pulled > 2


def test_crashes_with_a_persistent_store_lose_nothing():
    for seed in SEEDS[: len(SEEDS) // 2]:
        chance = random.Random(seed)
        faults = [("crash", node, at, at + 9) for node in range(NODES) for at in [chance.uniform(-19, -10)]]
        more = {"policy": thrifty(chance) if seed % 2 else None, "faults": faults}
        check(*played(chance, "random", ["data_store=persistent"], **more), seed)


def test_mobility_aware_is_exact_and_places_queries_anew():
    changed = 0
    for seed in SEEDS:
        chance = random.Random(seed)
        notes, references = played(chance, "mobility_aware", copies=1 + seed % 2, share=seed % 4 == 1)
        check(notes, references, seed)
        changed += any(each.outcome == "adopted" for each in notes.of("plans"))
    assert changed > len(SEEDS) / 15


@pytest.mark.parametrize("asks", [False, True])
def test_no_result_waits_for_the_end(asks):
    """Exactness would not show a request that is never made, as every input tells of its end."""
    policy = Thrifty(kind="random", ways=(True, asks, asks))
    for seed in SEEDS:
        more = {"policy": policy, "network": prompt(), "event_s": 0}
        notes, [(text, _)] = played(random.Random(seed), "random", **more)
        delays_ns = [
            time_ns - event.end_ns
            for (time_ns, _), event in zip(notes.notified, notes.events[0], strict=True)
        ]
        assert max(delays_ns, default=0) <= (compile_query(text)[-1].level + 2) * SECOND, (seed, text)

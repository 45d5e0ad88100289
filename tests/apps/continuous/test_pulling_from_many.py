"""Push-pull where a stream has many producers, each of which keeps its events behind a gate."""

import math
import random

import pytest

from dcep.cep.pulls import pulls_of
from dcep.cep.splitting import compile_query
from dcep.core.records import Kind
from dcep.core.units import NEVER
from dcep.placement.communication import Tariff, cheapest_steps
from dcep.placement.copies import splits
from dcep.placement.goals import Objective
from dcep.placement.rates import Rate
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, Cut, Scripted, play, prompt
from tests.apps.continuous.test_asking import LEFT_BEHIND, check, thrifty
from tests.apps.continuous.test_copies import (
    CROWD,
    EACH,
    SKEW,
    Copying,
    drawn,
    played,
    sent_events,
    skewed,
    while_there,
)
from tests.apps.continuous.test_producers import Scatter, expected, lossy, notified, places
from tests.support import seeds

pytestmark = pytest.mark.slow

SEEDS = seeds(16)
PULL = "communication=push_pull"


def is_pulled(leaf, tree):
    return splits(leaf) and any(leaf in pull.leaves for each in tree for pull in pulls_of(each, tree))


def declared(chance, text, sources):
    """So that it begins by pulling from many. The rates may be wrong, and operators change their minds."""
    tree = compile_query(text)
    many = [each for each in tree if isinstance(sources.get(each.stream), tuple) and is_pulled(each, tree)]
    frequent = chance.choice(many).stream if chance.random() < 0.8 else None
    rates = ",".join(f"{stream}:{9 if stream == frequent else 0.001}" for stream in "ABC")
    return [PULL, f"objective.declared_hz={{{rates}}}", f"communication.learns={chance.random() < 0.6}"]


def was_pulled(notes, sources):
    crowd = {node for at in sources.values() if isinstance(at, tuple) for node in at} - set(sources.values())
    return any(each.cause == "not_pulled" and each.node in crowd for each in notes.of("discards"))


def test_it_is_exact_and_everything_leaves_with_its_queries():
    pulled = 0
    for seed in SEEDS:
        chance = random.Random(seed)
        text, readings, sources = drawn(chance, is_pulled, (4, 12, 40))
        queries = [Asked(text, chance.randrange(NODES), end_s=900) for _ in range(chance.choice([1, 1, 2]))]
        notes, references = played(
            lossy(chance, chance.choice([0.05, 0.5])),
            queries,
            readings,
            sources,
            chance.choice(["centralized", "heuristic"]),
            overrides=[*declared(chance, text, sources), f"transport={chance.choice(TRANSPORTS)}"],
            policy=chance.choice([None, None, None, Scatter(), Copying(), thrifty(chance)]),
            share=(share := chance.random() < 0.5),
            patience_s=300 if share else chance.choice([300, math.inf]),
            event_s=chance.choice([0, 0, 0.05]),
        )
        check(notes, references, seed)
        assert not set(notes.causes()) & LEFT_BEHIND, (seed, text)
        assert places(notes, "removals") == places(notes, "hosts"), (seed, text)
        pulled += was_pulled(notes, sources)
    assert pulled > len(SEEDS) / 5


def test_it_is_exact_while_producers_come_and_are_not_asked_for_longer_than_the_patience():
    pulled = 0
    for seed in SEEDS:
        chance = random.Random(f"coming {seed}")
        text, readings, sources = drawn(chance, is_pulled, (4, 12, 40))
        crowd = {n for at in sources.values() if isinstance(at, tuple) for n in at} - set(sources.values())
        stay_s = chance.choice([10, 1e4, 1e4, 1e4, 1e4])
        present = {node: [(at := chance.uniform(-10, 30), at + stay_s)] for node in sorted(crowd)}
        network = Scripted(lambda kind, copy: chance.uniform(0, 0.3))  # noqa: B023
        more = {"present": present, "patience_s": 3, "overrides": declared(chance, text, sources)}
        if readings := while_there(readings, present):
            placement = chance.choice(["centralized", "random"])
            notes, references = played(network, [Asked(text)], readings, sources, placement, **more)
            check(notes, references, seed)
            assert "late" not in notes.causes(), seed
            pulled += was_pulled(notes, sources)
    assert pulled > len(SEEDS) / 6


def pulling(network, readings=None, **more):
    overrides = [PULL, "communication.learns=false", *SKEW]
    return play(
        network,
        EACH,
        readings or skewed(),
        "centralized",
        NEVER,
        CROWD,
        START_NS,
        overrides=overrides,
        **more,
    )


def test_only_what_fits_a_trigger_is_sent():
    """The three triggers, and the readings with their values from their instant and the next two."""
    notes = pulling(network := prompt())
    readings = skewed()
    fitting = sum(
        a.stream == "A"
        and 0 <= a.time_ns - b.time_ns <= 2e9
        and a.attributes["value"] == b.attributes["value"]
        for a in readings
        for b in readings
        if b.stream == "B"
    )
    assert notified(notes) == expected(EACH, readings) and sent_events(network) == 3 + fitting


def test_a_producer_that_is_cut_off_is_given_up_and_the_others_go_on():
    """The matches are node 7's, at 7, 27 and 47 s."""
    notes = pulling(Cut(lambda kind, copy: 0.01, [(9, 10, 40)]), patience_s=4)
    assert {each.producer for each in notes.of("silences")} == {9}
    assert notified(notes) == expected(EACH, skewed()) and notes.notified[1][0] < START_NS + 30e9


def test_a_newcomer_hears_of_a_window_that_is_open():
    readings = while_there(skewed(), present := {7: [(26.5, 1e4)]})
    notes = pulling(prompt(), readings, present=present, patience_s=3)
    assert notified(notes) == expected(EACH, readings) and len(notes.notified) == 2


def test_a_stream_whose_producers_may_leave_is_pushed():
    notes = pulling(network := prompt(), present={7: [(-1, 70)]})
    assert notified(notes) == expected(EACH, skewed())
    assert not any(kind is Kind.REQUEST for _, kind, _ in network.sent)


@pytest.mark.parametrize(("producers", "pulls"), [(1, 1), (4, 1), (5, 0)])
def test_a_request_costs_as_much_again_for_each_producer(producers, pulls):
    """A push costs 800 bytes a second. A pull costs 160 for each producer, and a tenth of the push."""
    tree, rates = compile_query("B -> A within 100ms"), {0: Rate(1, 64), 1: Rate(10, 64), 2: Rate(1, 64)}
    steps = cheapest_steps(tree, rates, Tariff(16, 160, 1), Objective(), {1: producers})
    assert len(steps.pulls) == pulls

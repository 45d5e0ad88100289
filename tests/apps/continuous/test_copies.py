"""Copies of an operator on the producers of one input: together they find each match once."""

import random
from collections import Counter

import pytest

from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from dcep.core.readings import Reading
from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND
from dcep.placement.base import Policy, copied, host, on_producers, relay
from dcep.placement.copies import may_copy, splits
from tests.apps.continuous.stage import NODES, START_NS, TRANSPORTS, Asked, Cut, Scripted, play, prompt
from tests.apps.continuous.test_asking import LEFT_BEHIND, check
from tests.apps.continuous.test_producers import expected, lossy, notified, places, taken_by
from tests.cep.random_queries import grouped, random_query, text_of, with_groups
from tests.support import seeds

pytestmark = pytest.mark.slow

SEEDS = seeds(16)


class Copying(Policy):
    """It asks for copies whether they would be exact or not, and at times lets another node decide."""

    def place(self, operators, view):
        chance = random.Random(view.random.uniform())
        if chance.random() < 0.2 and (other := chance.randrange(NODES)) != view.node:
            return {each.id: relay(other) for each in operators}
        decisions, spread = (
            {},
            {each.id for each in operators if each.stream and len(view.sources(each.stream)) > 1},
        )
        for each in operators:
            node, sides = chance.randrange(NODES), range(len(each.children))
            choices = [host(node), host(node), on_producers(node), *(copied(side, node) for side in sides)]
            likely = [
                copied(side, node) for side in sides if each.children[side] in spread and may_copy(each, side)
            ]
            decisions[each.id] = chance.choice(choices + likely * 30)
            spread |= {each.id} if decisions[each.id] in likely else set()
        return decisions


def loosened(part, chance):
    """With windows, and with every pair of selection and consumption about as often."""
    if part.sign:
        part.window = chance.choice([1, 2, 4])
        part.select = chance.choice(["first", "last"] + ["each"] * (1 if "+" in part.roles else 4))
        part.consume = chance.random() < 0.35
    for input in part.inputs:
        loosened(input, chance)
    return part


def is_copied(leaf, tree):
    return splits(leaf) and may_copy(tree[leaf.parent], leaf.side)


def drawn(chance, fits=is_copied, counts=(8, 14)):
    """A query with a leaf of many producers that `fits`, readings full of ties, and their sources."""
    crowd = tuple(sorted(chance.sample(range(NODES), 3)))
    sources = {s: chance.choice([crowd, crowd[1:], chance.randrange(NODES)]) for s in "ABC"}
    sources[chance.choice("ABC")] = crowd
    ranges = {"value": 3, "id": 2, "x": 4, "y": 4, "radius": 2}
    rows = [
        {"time": chance.randrange(max(counts)), "stream": stream}
        | {key: chance.randint(0, most) for key, most in ranges.items()}
        for stream in "ABC"
        for _ in range(chance.choice(counts))
    ]
    readings = taken_by(chance, with_groups(chance, sorted(rows, key=lambda row: row["time"])), sources)
    while True:
        query = loosened(random_query(chance), chance)
        text = text_of(grouped(chance, query) if chance.random() < 0.3 else query)
        text = text.replace("by id", "by producer") if chance.random() < 0.6 else text
        tree = compile_query(text)
        explodes = "+" in text and (len(tree) > 5 or text.count("each") > 1)
        many = [each for each in tree[:-1] if isinstance(sources.get(each.stream), tuple)]
        fit = not explodes and any(fits(each, tree) for each in many)
        if fit and 0 < len(Reference(tree, readings).events) < 200:
            return text, readings, sources


def has_copies(notes):
    """An operator on producers, with an input that is not."""
    spread = {each.operator_id for each in notes.of("spreads") if each.query_id == 0}
    return any(each.id in spread and not spread.issuperset(each.children) for each in notes.tree)


def played(network, queries, readings, sources, placement="heuristic", **more):
    notes = play(network, queries, readings, placement, NEVER, sources, START_NS, **more)
    notes.tree = compile_query(queries[0].text)
    shifted = [each._replace(time_ns=each.time_ns + START_NS) for each in readings]
    return notes, [(query.text, Reference(compile_query(query.text), shifted)) for query in queries]


@pytest.mark.parametrize("placement", ["copying", "multi_sink", "mobility_aware"])
def test_the_invariant_holds_and_everything_leaves_with_its_queries(placement):
    copies = shared = 0
    for seed in SEEDS:
        chance = random.Random(f"{placement} {seed}")
        text, readings, sources = drawn(chance)
        texts = [text, *chance.choice([[], [text], [f"A | ({text})", text]])]
        queries = [Asked(each, chance.randrange(NODES), end_s=900) for each in texts]
        more = [[], [], [], ["communication=push_pull"], ["communication=push_pull"], ["splitting=leaves"]]
        overrides = [f"transport={chance.choice(TRANSPORTS)}", *chance.choice(more)]
        rates = (
            f"{s}:{9 if isinstance(at, tuple) and chance.random() < 0.7 else 0.001}"
            for s, at in sources.items()
        )
        overrides += [f"objective.declared_hz={{{','.join(rates)}}}", "objective.passing=0.01"]
        notes, references = played(
            lossy(chance, chance.choice([0.05, 0.5])),
            queries,
            readings,
            sources,
            placement.replace("copying", "heuristic"),
            overrides=overrides,
            policy=Copying() if placement == "copying" else None,
            share=chance.random() < 0.7,
            patience_s=300,
            event_s=chance.choice([0, 0, 0.1]),
        )
        check(notes, references, seed)
        assert not set(notes.causes()) & LEFT_BEHIND, (seed, text)
        assert places(notes, "removals") == places(notes, "hosts"), (seed, text)
        copies, shared = copies + has_copies(notes), shared + (has_copies(notes) and bool(notes.of("shares")))
    assert copies > len(SEEDS) / 8 and shared


def test_copies_that_must_ask_for_progress_do_so_at_once():
    copies = 0
    for seed in SEEDS:
        text, readings, sources = drawn(random.Random(seed))
        rates = ",".join(f"{s}:{9 if isinstance(at, tuple) else 0.001}" for s, at in sources.items())
        overrides = [f"objective.declared_hz={{{rates}}}", "objective.passing=0.01"]
        readings += [  # so that the end, which tells all, comes long after
            Reading(len(readings), 60 * SECOND, "Z", 0, {})
        ]
        more = {"overrides": overrides, "patience_s": 300}
        notes, references = played(prompt(), [Asked(text)], readings, sources, "mobility_aware", **more)
        check(notes, references, seed)
        assert max(time_ns for time_ns, _ in notes.notified) < START_NS + 25 * SECOND, (seed, text)
        copies += has_copies(notes)
    assert copies > len(SEEDS) / 8


def while_there(readings, present):
    return [
        each
        for each in readings
        if all(came <= each.time_ns / SECOND < left for came, left in present.get(each.producer, ()))
    ]


def test_it_holds_while_producers_come_and_go():
    """A newcomer gets the window before it came. Where producers may leave, there are no copies."""
    copies = Counter()
    for seed in SEEDS:
        chance = random.Random(seed)
        text, readings, sources = drawn(chance)
        crowd = {n for at in sources.values() if isinstance(at, tuple) for n in at} - set(sources.values())
        stay_s = chance.choice([6, 1e4, 1e4, 1e4])
        present = {node: [(at := chance.uniform(-5, 10), at + stay_s)] for node in sorted(crowd)}
        network = Scripted(lambda kind, copy: chance.uniform(0, 0.3))  # noqa: B023
        more = {"present": present, "policy": Copying(), "patience_s": 4}
        if readings := while_there(readings, present):
            notes, references = played(network, [Asked(text)], readings, sources, **more)
            check(notes, references, seed)
            copies[stay_s] += has_copies(notes)
    assert copies[1e4] > len(SEEDS) / 10


CROWD = {"A": (7, 9, 11), "B": 13}
SKEW = ["objective.declared_hz={A:3,B:0.02}"]
EACH = "B as b -> A as a where a.value == b.value within 2s select each reuse"


def skewed():
    """A from each producer every second, and B every 20."""
    rows = [(time, "A", node) for time in range(60) for node in CROWD["A"]]
    rows += [(time, "B", None) for time in range(5, 60, 20)]
    return [
        Reading(id, time * SECOND, stream, time, {"value": id % 4, "producer": node or 0}, node)
        for id, (time, stream, node) in enumerate(sorted(rows))
    ]


def sent_events(network):
    return sum(kind is Kind.EVENT and not copy for _, kind, copy in network.sent)


def test_the_frequent_input_is_never_sent():
    notes = play(network := prompt(), EACH, skewed(), "multi_sink", NEVER, CROWD, overrides=SKEW)
    assert notified(notes) == expected(EACH, skewed()) and notes.notified
    assert sent_events(network) == 3 * 3 + len(notes.notified)


def test_what_uses_up_the_rare_input_has_one_host():
    text = "B -> A within 2s"
    notes = play(prompt(), text, skewed(), "multi_sink", NEVER, CROWD, overrides=SKEW)
    assert notified(notes) == expected(text, skewed()) and not notes.of("spreads")


def test_sinks_share_copies_even_after_the_first_has_left():
    queries = [Asked(EACH, 0, end_s=30), Asked(EACH, 5), Asked(EACH, 14)]
    sent = {}
    for share in False, True:
        notes = play(
            network := prompt(), queries, skewed(), "multi_sink", NEVER, CROWD, share=share, overrides=SKEW
        )
        for id in 1, 2:
            assert sorted(each.readings() for each in notes.events[id]) == expected(EACH, skewed())
        sent[share] = sent_events(network) - len(notes.notified)
    assert sent == {False: 3 * (2 + 3 + 3), True: 3 * 3}


def test_a_copy_that_waits_for_its_other_input_is_not_given_up():
    """The source of B is cut off for five times the patience, and later the copies catch up one by one."""
    network = Cut(lambda kind, copy: 0.01, [(13, 3, 28)])
    text, more = f"({EACH}) & A within 1s", {"patience_s": 5, "policy": Fixed()}
    notes = play(network, text, skewed(), "heuristic", NEVER, CROWD, START_NS, **more)
    assert notified(notes) == expected(text, skewed()) and not notes.of("silences")
    assert notes.of("spreads")


class Fixed(Policy):
    def place(self, operators, view):
        return {each.id: host(0) for each in operators} | {0: host(13), 2: copied(1, 0)}


@pytest.mark.parametrize("inner", ["A -> B", "A & B"])
def test_simultaneous_matches_of_several_copies_keep_their_order(inner):
    """Each B matches on all copies, which it reaches in any order. The next operator takes only the first."""

    class Inner(Policy):
        def place(self, operators, view):
            return {each.id: host(0) for each in operators} | {2: copied(0, 0)}

    text = f"({inner} within 2s select each reuse) -> A within 3s"
    for chance in map(random.Random, range(3)):
        notes = play(lossy(chance, 0.3), text, skewed(), "heuristic", NEVER, CROWD, policy=Inner())
        assert notified(notes) == expected(text, skewed()) and notes.of("spreads")

"""Multi-sink plans against enumeration, in a cost model that is written out anew here."""

import random
from itertools import product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from dcep.cep.splitting import compile_query
from dcep.placement.copies import may_copy, worth_copying
from dcep.placement.multi_plans import MultiPlan, Spot, Survey
from dcep.placement.rates import Rate
from dcep.study.conformance import placement
from dcep.study.conformance._runs import log_of

NODES = 6
TEXTS = [
    "A & B select each reuse",
    "A -> B -> C select each reuse",
    "A -> !B -> C reuse",
    "(A & B) -> C select each",
    "A | B",
]


def cost_of(tree, spots, rates, producers, hops):
    """None if it is no plan. The sink is node 0."""

    def nodes(operator):
        node, side = spots[operator.id]
        if node is not None:
            return (node,)
        return producers[operator.stream] if operator.stream else nodes(tree[operator.children[side]])

    total = 0
    for each in tree:
        (node, side), own = spots[each.id], nodes(each)
        if side is not None and [spots[id].node is None for id in each.children] != [
            id == each.children[side] for id in each.children
        ]:
            return None
        if each.stream and node is not None:
            total += rates[each.id] * np.mean([hops[at][node] for at in producers[each.stream]])
        if each.parent is None or spots[each.parent].side != each.side:
            targets = (0,) if each.parent is None else nodes(tree[each.parent])
            total += rates[each.id] * sum(hops[a][b] for a in own for b in targets) / len(own)
    return total


def choices(operator, producers):
    if operator.stream and len(producers[operator.stream]) == 1:
        return [Spot(producers[operator.stream][0])]
    sides = [Spot(side=side) for side in range(len(operator.children)) if may_copy(operator, side)]
    return [*map(Spot, range(NODES)), *(sides if operator.children else [Spot()])]


@pytest.mark.slow
def test_its_cost_equals_enumeration():
    copied = 0
    for seed in range(30):
        chance, tree = random.Random(seed), compile_query(TEXTS[seed % len(TEXTS)])
        links = np.zeros((NODES, NODES))
        for node in [*range(1, NODES), NODES - 1]:
            links[node, chance.randrange(node)] = 1
        hops = shortest_path(links, directed=False)
        sizes = chance.sample([1, 2, 3], 3)
        producers = {
            s: tuple(sorted(chance.sample(range(NODES), n))) for s, n in zip("ABC", sizes, strict=True)
        }
        rates = {each.id: chance.choice([1, 3, 100] if each.stream else [1, 10]) for each in tree}
        means = {crowd: hops[list(crowd)].mean(axis=0) for crowd in producers.values() if len(crowd) > 1}
        plan = MultiPlan(
            tree, rates, rates, Survey(range(NODES), hops, producers, means, frozenset(means)), {}
        )
        cost, spots = plan.to(tree[-1], 0)
        plans = product(*(choices(each, producers) for each in tree))
        costs = (cost_of(tree, each, rates, producers, hops.tolist()) for each in plans)
        assert cost == pytest.approx(min(each for each in costs if each is not None)), seed
        assert cost == pytest.approx(cost_of(tree, spots, rates, producers, hops)), seed
        copied += any(spot.side is not None for spot in spots.values())
    assert copied > 4


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        ("A & B select each reuse", [0, 1]),
        ("A & B reuse", []),
        ("A -> B", []),
        ("A -> B reuse", [1]),
        ("A -> B select each", [0]),
        ("A -> !C -> B select each reuse", [0, 2]),
        ("A -> B+ -> C select each", []),
        ("A -> !C -> B+ group by producer", [0, 2]),
        ("A | B", []),
    ],
)
def test_which_inputs_may_stay_on_their_producers(text, sides):
    root = compile_query(text)[-1]
    assert [side for side in range(len(root.children)) if may_copy(root, side)] == sides


@pytest.mark.parametrize(
    ("text", "producers", "sides"),
    [
        ("A & B select each reuse", 9, {2: 0}),  # 9 x 1 + 1 < 10 + 1
        ("A & B select each reuse", 10, {}),
        ("A{2} & B select each reuse", 2, {}),
        ("A{2} & B", 1, {2: 0}),
    ],
)
def test_a_copy_is_worth_it_if_less_is_sent(text, producers, sides):
    rates = {id: Rate(hz, 64) for id, hz in enumerate([10, 1, 1])}
    assert worth_copying(compile_query(text), rates, {"A": producers, "B": 20}) == sides


@pytest.mark.slow
@pytest.mark.parametrize(("communication", "spread"), [("push", [1, 2]), ("push_pull", [1, 2, 3])])
def test_conformance_has_a_case_with_copies_and_pulls(monkeypatch, communication, spread):
    cases = []
    monkeypatch.setattr(placement, "check_runs", lambda given: cases.extend(given) or "")
    placement.check("multi_sink", [f"communication={communication}"])
    log = log_of(cases[-2])
    assert sorted(log["spreads"]["operator_id"]) == spread and log["notifications"].height

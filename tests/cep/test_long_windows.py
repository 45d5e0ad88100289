"""`where` and `<>` look only at summaries of a long window."""

import random

import pytest

from dcep.cep.connectives import Operand
from dcep.cep.limits import Budget, Limits
from dcep.cep.matchers import base
from dcep.cep.reference import Evaluator
from dcep.cep.splitting import compile_query
from dcep.core.readings import Reading
from dcep.core.units import SECOND
from tests.support import seeds

# Each with what it says of a reading of the window and of another.
TESTS = {
    "a.v < b.v": lambda a, b: numbers(a, b) and a["v"] < b["v"],
    "b.v - 90 <= 9 - a.v": lambda a, b: numbers(a, b) and b["v"] - 90 <= 9 - a["v"],
    "abs(a.v - b.v) < 60": lambda a, b: numbers(a, b) and abs(a["v"] - b["v"]) < 60,
    "a.v != b.v": lambda a, b: "v" in a and "v" in b and a["v"] != b["v"],
    "a.id == b.id": lambda a, b: a["id"] == b["id"],
    "a.v < b.v or a.id != b.id": lambda a, b: (numbers(a, b) and a["v"] < b["v"]) or a["id"] != b["id"],
}


def numbers(*readings):
    return all(isinstance(each.get("v"), float) for each in readings)


def readings_of(seed, count):
    chance, found = random.Random(seed), []
    for id in range(count):
        cells = {"id": chance.choices(["x", 1.0], [200, 1])[0], "x": float(chance.randrange(400)), "y": 0.0}
        number = float(round(chance.gauss(50, 12 if id % 4 else 40)))
        cells |= chance.choices([{"v": number}, {"v": "high"}, {}], [500, 1, 1])[0]
        found.append(Reading(id, id * SECOND, "A" if id % 4 else "B", id, cells))
    return found


def pairs(text):
    """Of a long window and a reading, as events, with the operator that tests them."""
    tree = compile_query(f"count(A, 140) > 0 as a {text} reuse")
    for seed in seeds(3):
        made = {0: [], 1: []}
        leaves = Evaluator(tree[:2], Limits(), observe=lambda leaf, events: made[leaf.id].extend(events))  # noqa: B023
        list(leaves.matches(readings_of(seed, 700)))
        yield from ((tree[-1], window, random.Random(window.end_ns).choice(made[1])) for window in made[0])


@pytest.mark.slow
@pytest.mark.parametrize("condition", TESTS)
def test_where_is_as_if_each_reading_were_tested(condition):
    outcomes = set()
    for operator, window, other in pairs(f"& B as b where {condition}"):
        (own,) = other.behind()
        due = all(TESTS[condition](each.attributes, own.attributes) for each in window.behind())
        assert base.Test(operator.conditions, Budget(operator, Limits()))(window, other) == due
        outcomes.add(due)
    assert outcomes == {False, True}


@pytest.mark.slow
def test_overlap_is_as_if_each_reading_were_tested():
    outcomes = set()
    for operator, *events in pairs("<> B"):
        places, (place,) = ({each.attributes["x"] for each in event.behind()} for event in events)
        operands = (Operand(each, frozenset(), Budget(operator, Limits())) for each in events)
        assert operator.action.fits(*operands) == (place in places)
        outcomes.add(place in places)
    assert outcomes == {False, True}


@pytest.mark.slow
def test_a_test_takes_few_comparisons_however_long_the_window(monkeypatch):
    monkeypatch.setattr("dcep.cep.limits.MAX_TRIES", 0)
    monkeypatch.setattr("dcep.cep.limits.TRIES_PER_EVENT", 5)
    readings = [Reading(id, id * SECOND, "AB"[id % 2], id, {"v": float(id)}) for id in range(4000)]
    tree = compile_query("count(A, 2h) > 0 as a -> B as b where a.v < b.v select last reuse")
    assert sum(1 for _ in Evaluator(tree, Limits()).matches(readings)) == 2000

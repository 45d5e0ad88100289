import random
import re
from collections import Counter

import pytest

from dcep.cep import reference
from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.reference import Evaluator, Reference
from dcep.cep.splitting import compile_query
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.locations import ROOT
from tests.cep import definition
from tests.cep.random_queries import (
    FEATURES,
    grouped,
    random_query,
    random_rows,
    readings_of,
    text_of,
    with_groups,
)
from tests.support import readings

DOCS = (ROOT / "docs" / "queries.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\| `(.+?)` \| `(.+?@.+?)` \| (.+?) \|", DOCS, re.MULTILINE)


def test_every_example_in_the_docs_is_found():
    assert len(EXAMPLES) == sum(line.startswith("|") and "@" in line for line in DOCS.splitlines()) > 40


@pytest.mark.parametrize(("query", "given", "expected"), EXAMPLES)
def test_the_examples_in_the_docs(query, given, expected):
    names = [re.split("[=(]", word)[0] for word in given.split()]
    found = Reference(compile_query(query.replace("\\|", "|")), readings(given)).readings
    assert [" ".join(names[id] for id in ids) for ids in found] == re.findall(r"`(.+?)`", expected)


@pytest.mark.slow
@pytest.mark.parametrize("groups", [False, True])
def test_against_the_definition(monkeypatch, groups):
    monkeypatch.setattr(reference, "CHUNK_READINGS", 7)
    tested = Counter()
    for seed in range(1500):
        chance = random.Random(seed)
        query, rows = random_query(chance), random_rows(chance)
        if groups:
            query, rows = grouped(chance, query), with_groups(chance, rows)
        try:
            expected = definition.matches(query, rows)
        except definition.TooMany:
            continue
        events = Reference(compile_query(text_of(query)), readings_of(rows)).events
        found = [(e.start_ns / SECOND, e.end_ns / SECOND, set(e.readings())) for e in events]
        assert found == [match[:3] for match in expected], (seed, text_of(query))
        tested.update(query.features() if expected else ())
    assert min(tested[feature] for feature in FEATURES | ({"group", "nested"} if groups else set())) > 25


def test_a_simultaneous_alternative_stands_in_and_no_other_does():
    given, tree = readings("A@1 B@1 B@2 C@3"), compile_query("(A | B) -> C")
    truth = Reference(tree, given)

    def made(operator, *inputs):
        return Event(-1, inputs[0].start_ns, inputs[-1].end_ns, None, inputs, tree[operator].signature)

    def identified(first, leaf):
        event = made(
            4, made(2, made(leaf, Event.of_reading(given[first]))), made(3, Event.of_reading(given[3]))
        )
        return truth.identify(event, event.readings())

    assert (truth.readings, truth.stand_ins(0)) == ([(0, 3)], (1,))
    assert [identified(*case) for case in [(0, 0), (1, 1), (2, 1)]] == [[0], [0], []]


def turns(count, streams="ABC"):
    return readings([(time, streams[time % len(streams)], {"value": 0, "id": time}) for time in range(count)])


@pytest.mark.parametrize(
    "query",
    [
        "A -> B[value > 0] -> C within 10s",
        "A & B[value > 0] within 10s select each reuse",
        "A as a -> B as b where a.id == b.id within 10s",
        "A -> B+ -> C[value > 0] within 10s",
        "A -> !B -> C",  # needs no window, as a negated A never matches
        "sum(A.value, 10s) > 0",
        "sum(A.value, 4) > 0",
        "A{99} within 10s",
    ],
)
def test_state_does_not_grow_with_the_readings(query):
    def state(count):
        evaluator = Evaluator(compile_query(query), Limits(count))
        assert list(evaluator.matches(turns(count))) == []
        return evaluator.state()

    assert state(3000) == state(30) <= 8


@pytest.mark.parametrize(
    ("query", "limit", "value", "message"),
    [
        ("A -> B+ -> C select each reuse", "limits.MAX_MATCHES", 5000, "finds more than 5,000 matches"),
        ("A & B & C select each reuse", "limits.MAX_MATCHES", 5000, "finds more than 5,000 matches"),
        ("A -> B+ reuse", "limits.MAX_INPUTS", 5000, "5,000 events into its matches"),
        ("A -> D", "matchers.joins.MAX_PARTIAL", 50, "more than 50 partial matches"),
        ("A as a -> B as b where a.id > b.id", "limits.TRIES_PER_EVENT", 5, "compares each event"),
    ],
)
def test_an_exploding_query_is_stopped_with_advice(monkeypatch, query, limit, value, message):
    monkeypatch.setattr("dcep.cep.limits.MAX_TRIES", 1000)
    assert Reference(compile_query(f"({query}) within 5s"), turns(450)).size == 450
    monkeypatch.setattr(f"dcep.cep.{limit}", value)
    with pytest.raises(InputError, match=f"{message}.*window.*select first consume"):
        Reference(compile_query(query), turns(450))

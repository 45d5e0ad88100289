"""`group by`. What it matches is also held to the brute force in test_reference.py, and to the docs."""

import random
from collections import Counter

import pytest

from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.needs import needs
from dcep.cep.reference import Evaluator, Reference
from dcep.cep.splitting import compile_query
from dcep.core.readings import Need, Reading
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from tests.cep.plug_ins import write_all
from tests.cep.random_queries import grouped, random_query, random_rows, readings_of, text_of, with_groups
from tests.cep.test_matchers import Bench, name, outcome
from tests.support import readings


def test_an_inner_clause_adds_to_the_outer_one():
    tree = compile_query("(A GROUP  BY id, lane) -> (B group by x) reuse group by lane within 2s")
    assert [operator.group for operator in tree] == [("lane", "id"), ("lane", "x"), ("lane",)]
    assert str(tree[-1]) == "#0 -> #1 within 2s reuse group by lane"
    assert needs(tree) == [Need("A", "lane"), Need("A", "id"), Need("B", "lane"), Need("B", "x")]
    (event,) = Reference(tree, readings("A@1(id=7,lane=bus) B@2(x=3,lane=bus)")).events
    assert [each.group for each in (*event.inputs, event)] == [("bus", 7), ("bus", 3), ("bus",)]


def test_no_word_is_reserved():
    tree = compile_query("group[by > 1] as group -> by as by where group.by == by.group group by group, by")
    assert [(each.stream, each.group) for each in tree[:2]] == [(s, ("group", "by")) for s in ("group", "by")]


def test_signatures_tell_groups_apart():
    texts = ["A", "A group by x", "A group by y", "A group by x, y", "A group by y, x"]
    texts += ["A | B", "A | B group by x", "(A group by x) | (B group by x)"]
    assert len({compile_query(text)[-1].signature for text in texts}) == len(texts)


def test_what_expires_in_an_idle_group_is_discarded_in_time():
    given = "A@0(id=1) A@1(id=2) A@2(id=1) A@3 B@4(id=3)"
    assert outcome("A & B within 3s group by id", given.replace(" A@3", "")) == ("", "A2 A1 B4", "A0 expired")
    assert outcome("A{3} within 2s group by id", given.replace("B", "A")) == (
        "",
        "A2 A4",
        "A0 expired, A3 filtered, A1 expired",
    )


@pytest.mark.parametrize(
    "query",
    [
        "A -> B within 5s",
        "A -> B within 1h",
        "A & B",
        "A | B",
        "A{2} within 5s",
        "max(A.value, 5s) > 1",
        "max(A.value, 5s) < 1",
    ],
)
def test_groups_without_state_go(query):
    bench, streams = Bench(f"{query} group by id"), "AB" if "B" in query else "A"
    bench.feed(
        readings([(t, s, {"id": t // 2, "value": 0}) for t in range(600) for s in streams[t % len(streams)]])
    )
    assert len(bench.matcher._groups) <= 4 and len(bench.matcher._alarms) <= 30
    bench.matcher.expire(NEVER)
    assert not bench.matcher._groups and bench.waiting() == ""


def test_an_aggregate_remembers_what_it_used_up():
    bench = Bench("max(A.value, 5s) < 1 group by id")
    assert bench.feed("A@0(id=1)") == "A0"
    bench.matcher.expire(5 * SECOND)
    assert bench.feed("A@5(id=1) A@6(id=1)") == "A5A6"


def test_a_copy_is_on_its_own_and_discards_where_it_is_told():
    bench, discards = Bench("A -> B within 5s group by id"), []
    bench.feed("A@1(id=1) A@2(id=2) A@3(id=2)")
    copy = bench.matcher.copy()
    copy.discard = lambda event, cause: discards.append(f"{name(event)} {cause}")
    copy.shed(*list(copy.partial())[1])
    assert bench.feed("B@7(id=2) B@8(id=3)", copy) == "A3B7"
    assert (discards, copy.partial_count()) == (["A1 expired", "B8 unmatched"], 0)
    assert (bench.discards, bench.waiting()) == ([], "A1 A2 A3")


@pytest.mark.parametrize(
    ("limit", "value", "query", "message"),
    [
        ("matchers.groups.MAX_GROUPS", 50, "A{3}", "more than 50 groups at once. Group by"),
        ("matchers.groups.MAX_PARTIAL", 50, "A -> B", "more than 100 partial matches"),
        ("limits.MAX_INPUTS", 50, "A -> A", "more than 50 events"),
    ],
)
def test_limits_are_for_all_groups_together(monkeypatch, limit, value, query, message):
    monkeypatch.setattr(f"dcep.cep.{limit}", value)
    with pytest.raises(InputError, match=message):
        Reference(
            compile_query(f"{query} group by id"), readings([(t, "A", {"id": t // 2}) for t in range(200)])
        )


@pytest.mark.parametrize(
    ("query", "given", "blocks"),
    [
        ("V{3}", "a0 b5 a1", 1),
        ("V{3}", "a0 b5 a2", 0),
        ("V{2}", "a0 a1 b0 a3", 2),  # a2 may have come before b0
        ("V{3} within 2s", "a0 b0 _ b1 a2 b2", 1),  # and so may a1, now that a0 has left
        ("V{2} group by producer", "a0 b0 a1 b2", 1),
        ("V{2} group by lane", "a0 a2", 1),  # a1 may have been in another lane
        ("V{2} group by lane, producer", "a0 a2", 1),
    ],
)
def test_a_gap_breaks_a_block_only_if_the_lost_reading_belonged_there(query, given, blocks):
    matcher = matcher_for(compile_query(query)[-1], lambda event, cause: None, Limits())
    taken = [
        Reading(at, at * SECOND, "V", int(word[1]), {"producer": word[0], "lane": 1}, ord(word[0]))
        for at, word in enumerate(given.split())
        if word != "_"
    ]
    assert sum(len(matcher.feed(0, Event.of_reading(reading))) for reading in taken) == blocks


def test_an_alternative_stands_in_only_within_its_group():
    truth = Reference(compile_query("A | B group by id"), readings("A@1(id=1) A@1(id=2) B@1(id=2) B@1(id=1)"))
    assert (truth.readings, truth.stand_ins(0), truth.stand_ins(1)) == ([(0,), (1,)], (3,), (2,))
    other = Reference(compile_query("A | B group by id"), readings("C@1 C@1 B@1(id=2)")).events[0]
    assert truth.identify(other, other.readings()) == [1]


def test_names_with_many_readings_are_compared_by_their_distinct_values():
    query = "(V{1500} group by id) as a -> (V{1500} group by id) as b where a.id != b.id"
    given = readings([(time, "V", {"id": time // 1500}) for time in range(3000)])
    assert list(map(list, Reference(compile_query(query), given).readings)) == [list(range(3000))]


@pytest.mark.slow
def test_what_a_leaf_ignores_changes_no_match():
    dropped = Counter()
    for seed in range(400):
        chance = random.Random(seed)
        query = grouped(chance, random_query(chance, levels=1))
        tree, given = compile_query(text_of(query)), readings_of(with_groups(chance, random_rows(chance)))
        kept = [reading for reading in given if not tree[0].ignores(reading)]
        assert Reference(tree, kept).readings == Reference(tree, given).readings, seed
        dropped.update(query.features() if len(kept) < len(given) else ())
    assert min(dropped[feature] for feature in ("block", "avg", "group")) > 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "query", ["A batch B", "A below B within 9s", "stddev(A.value, 4s) > 1", "squares(A.value, 2) > 4"]
)
def test_plug_ins_work_inside_groups(tmp_path, monkeypatch, query):
    monkeypatch.chdir(tmp_path)
    write_all()
    chance = random.Random(query)
    given = readings(
        [(t, chance.choice("AB"), {"value": chance.randrange(5), "id": t % 3}) for t in range(150)]
    )

    def found(text, own):
        return [event.readings() for event in Evaluator(compile_query(text), Limits()).matches(own)]

    apart = [match for id in range(3) for match in found(query, given[id::3])]
    assert sorted(found(f"{query} group by id", given)) == sorted(apart) != sorted(found(query, given))

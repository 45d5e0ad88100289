import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from dcep.cep import columnar
from dcep.cep.columnar import search
from dcep.cep.columnar.readings import Columns, Unsuited
from dcep.cep.limits import Explosion, Limits
from dcep.cep.needs import QueryDemand
from dcep.cep.reference import Evaluator
from dcep.cep.splitting import compile_query
from dcep.core.readings import Reading
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.study import file_matches
from dcep.study.file_matches import json_text, matches_in, table_text
from dcep.traces.base import ReadOptions
from dcep.traces.query_readings import QueryReadings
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
from tests.support import seeds

FILTERS = [
    *[""] * 4,
    "[value > 2]",
    "[value != 1]",
    "[3 <= value or id == 1]",
    '[tag != "x" and value - id < 4]',
]
SHAPES = [
    *["{} -> {}", "{} & {}", "{} -> !{} -> {}", "{} -> {}+ -> {}"] * 2,
    *["{} | {}", "{} <> {}", "{} -> !{} -> !{} -> {}", "{}+ -> {}", "{} -> {}+"],
]
TESTS = [
    *["{}.id == {}.id"] * 10,
    *[
        "{}.tag == {}.id",
        "{}.tag != {}.tag",
        "{}.value < {}.value",
        "{}.value - 1 >= {}.id",
        "{}.id + 1 == {}.value",
        "{}.value + {}.value <= 0.3",
        "abs({}.value - {}.value) > 1",
        "{}.value * {}.value - 0.01 != 0.01",
        "({0}.id == {1}.id or {0}.value > 2 + 1 and {1}.value < 1)",
    ],
]
CELLS = {
    "value": [None, 0.0, 1.0, 3.0, 4.0, 5.0, 0.1, 0.2],
    "id": [None, 1.0, 1.0, 2.0, 2.0],
    "tag": [None, "x", "x", "y", 1.0],
    "x": [None, 0.0, 3.0, 3.0],
    "y": [0.0, 4.0],
    "radius": [None, 2.5],
}


@pytest.fixture(autouse=True)
def _small_pieces(monkeypatch):
    monkeypatch.setattr(columnar, "LISTED_IDS", 50)
    monkeypatch.setattr(search, "SHORT", 8)
    monkeypatch.setattr(search, "ROUND", 1)


def on_columns(text, readings, limits=None):
    def stream(name):
        own = [each for each in readings if each.stream == name]
        cells = {key: [each.attributes.get(key) for each in own] for key in [*CELLS, "lane"]}
        return (
            np.array([each.id for each in own], np.int64),
            np.array([each.time_ns for each in own], np.int64),
            {
                key: pl.Series(
                    values, dtype=pl.String if key in ("tag", "lane") else pl.Float64, strict=False
                )
                for key, values in cells.items()
            },
        )

    columns = Columns({name: stream(name) for name in "ABC"})
    start_ns, end_ns, groups, group, _, pieces = columnar.matches(
        compile_query(text), columns, limits or Limits()
    )
    lists = [[] for _ in start_ns]
    for owners, ids in pieces:
        for owner, id in zip(owners, ids, strict=True):
            lists[owner].append(id)
    return list(zip(start_ns, end_ns, lists, [groups[each] for each in group], strict=True))


def one_by_one(text, readings, limits=None):
    events = Evaluator(compile_query(text), limits or Limits()).matches(readings)
    return [(each.start_ns, each.end_ns, list(each.readings()), each.group) for each in events]


def leaf(chance):
    text = chance.choice("ABC") + chance.choice(FILTERS)
    if chance.random() < 0.8:
        return text + chance.choice([*[""] * 8, "{2}", "{3}"])
    function, window = chance.choice(["avg", "sum", "min", "max", "count"]), chance.choice([1, 3, "0s", "4s"])
    comparator, bound = chance.choice(["<", ">=", "==", "!="]), chance.choice([0.3, 1, 3])
    return f"({function}({text}.value, {window}) {comparator} {bound})"


def query(chance, names, depth=0):
    """With the names of its leaves that operators above can see. Few operators, but rich in conditions."""
    if chance.random() < [0.1, 0.75, 1][depth]:
        return f"({leaf(chance)} as {(name := next(names))})", [name]
    shape = chance.choice(SHAPES)
    texts, seen = zip(*(query(chance, names, depth + 1) for _ in range(shape.count("{}"))), strict=True)
    if len(seen) == 3 and chance.random() < 0.4:
        one, *others = chance.sample([each[0] for each in seen], 3)
        tests = [f"{one}.id == {other}.id" for other in others]
    elif "|" in shape and len(seen[0]) == 1 == len(seen[1]):
        texts, seen = [each.replace(seen[1][0], seen[0][0]) for each in texts], seen[:1]
        tests = [f"{seen[0][0]}.value > 0.1"] * chance.randrange(2)
    else:
        tests = [
            chance.choice(TESTS).format(*map(chance.choice, chance.sample(seen, 2)))
            for _ in range(chance.choice([0, 0, 1, 2]))
        ]
    clauses = [
        f"where {' and '.join(tests)}" * bool(tests),
        chance.choice(["", "", "within 0s", "within 3s", "within 9s"]),
        chance.choice(["", "", "", "select first", "select last", "select each" * ("+" not in shape)]),
        chance.choice(["", "", "consume", "reuse"]),
        chance.choice([*[""] * 6, "group by id", "group by tag, id"]),
    ]
    return f"({shape.format(*texts)} {' '.join(clauses)})", [
        *seen[0],
        *seen[-1],
        *(seen[1] if "+" in shape else ()),
    ]


def case(seed):
    chance = random.Random(seed)
    times = sorted(chance.randrange(40) for _ in range(chance.choice([3, 60, 120, 120])))
    counts, readings = Counter(), []
    for id, time in enumerate(times):
        stream = chance.choice("AABBCC" + "ABC"[seed % 3] * 2)
        cells = {key: cell for key, among in CELLS.items() if (cell := chance.choice(among)) is not None}
        readings.append(Reading(id, time * SECOND, stream, counts[stream], cells))
        counts[stream] += 1
    return query(chance, (f"e{number}_" for number in range(99)))[0], readings


@pytest.mark.slow
def test_it_finds_what_the_definition_does():
    tested = Counter()
    for seed in seeds(700):
        chance = random.Random(seed)
        part, rows = random_query(chance, 2 + seed % 2), random_rows(chance)
        if seed % 3 == 0:
            part, rows = grouped(chance, part), with_groups(chance, rows)
        try:
            expected, found = definition.matches(part, rows), on_columns(text_of(part), readings_of(rows))
        except (definition.TooMany, Unsuited):
            continue
        found = [(start_ns / SECOND, end_ns / SECOND, set(ids)) for start_ns, end_ns, ids, _ in found]
        assert found == [match[:3] for match in expected], (seed, text_of(part))
        tested.update(part.features() if expected else ())
    assert min(tested[feature] for feature in FEATURES | {"group", "nested"}) > 3


@pytest.mark.slow
def test_it_finds_and_counts_what_the_matchers_do():
    matched = 0
    for seed in seeds(600):
        text, readings = case(seed)
        limits = Limits(), Limits()
        for each in limits:
            each.most_matches = 3000
        try:
            found = on_columns(text, readings, limits[0])
        except (Unsuited, InputError):
            continue
        assert found == one_by_one(text, readings, limits[1]), (seed, text)
        # Matchers count equal aggregates once.
        assert vars(limits[0]) == vars(limits[1]) or text.count(".value,") > 1, (seed, text)
        matched += len(found) > 2
    assert matched > 100


@pytest.mark.slow
def test_a_file_prints_the_same_either_way(tmp_path, monkeypatch):
    def texts():
        return [list(text(matches_in(readings, tree, text is json_text))) for text in (json_text, table_text)]

    path = tmp_path / "readings.csv"
    for seed in seeds(30):
        (text, given), chance = case(seed), random.Random(seed)
        given.sort(key=lambda each: each.time_ns + seed % 2 * chance.randrange(3) * SECOND)
        rows = [
            [each.time_ns // SECOND, each.stream, *(each.attributes.get(key, "") for key in CELLS)]
            for each in given
        ]
        path.write_text(
            "".join(",".join(map(str, row)) + "\n" for row in [["time", "stream", *CELLS], *rows])
        )
        try:
            tree = compile_query(text)
            readings = QueryReadings(path, ReadOptions(), QueryDemand([tree]))
        except InputError:
            continue
        found = texts()
        with monkeypatch.context() as patch:
            patch.setattr(file_matches, "_on_columns", lambda *_: None)
            assert found == texts(), text


def with_values(*values):
    return [Reading(id, id * SECOND, "A", id, {"value": value}) for id, value in enumerate(values)]


@pytest.mark.parametrize(
    ("text", "values", "last_ids"),
    [
        ("sum(A.value, 2) == 0.3", [0.1, 0.2, 0.1], [1, 2]),
        ("avg(A.value, 3) > 0.1", [0.1, 0.1, 0.1, 0.1000001], [3]),
        ("sum(A.value, 2) > 1", [1 / 3, 0.7, 1 / 7], [1]),
        ("sum(A.value, 1) > 1", [1e14, 1.0, 2.0], [0, 2]),
        ("sum(A.value, 2) > 0", [9e14] * 11_000, list(range(1, 11_000))),  # their running total overflows
        ("avg(A.value, 2) >= 0", [0.0, -0.0], [1]),
    ],
)
def test_sums_are_exact(text, values, last_ids):
    assert [ids[-1] for _, _, ids, _ in on_columns(f"{text} reuse", with_values(*values))] == last_ids


@pytest.mark.parametrize("values", [(0.1 + 0.2, 0.7), (1e300, 1.0), (1.0, 1e-30)])
def test_a_sum_that_is_too_close_to_call_is_left_to_the_matchers(values):
    with pytest.raises(Unsuited):
        on_columns("sum(A.value, 2) > 1", with_values(*values))


@pytest.mark.parametrize("condition", ["", "where a.value <= b.value"])
def test_it_stops_what_explodes(condition):
    limits = Limits()
    limits.most_matches = 1000
    with pytest.raises(Explosion, match="more than 1,000 matches"):
        on_columns(f"A as a -> A as b {condition} select each reuse", with_values(*[1.0] * 100), limits)


@pytest.mark.parametrize(
    "text",
    [
        "A[value > 30]{3} -> B & C within 10s",
        "(A as e | B as e) -> C as c where e.id == c.id select last",
        "A as a -> !C as c -> B as b where a.id == b.id and c.id == a.id",
        "A as a -> B+ as b -> C as c where a.id == b.id and b.id == c.id",
        "A as a -> B as b where abs(a.value - b.value) >= 0.1 or a.id == b.id",
        "A as a & B as b where a.value + 10 < b.value select each reuse",
        "(max(A.value, 10s) < 2 group by id) -> (B <> C)",
        "(max(A.value, 3s) < 4 group by id) as a -> (B{2} group by id) as b where a.id != b.id",
    ],
)
def test_it_takes_ordinary_queries(text):
    readings = case(1)[1]
    assert on_columns(text, readings) == one_by_one(text, readings)

import json
import random

import pytest

from dcep.cep.columnar import is_columnar
from dcep.cep.needs import QueryDemand
from dcep.cep.splitting import compile_query
from dcep.study import file_matches
from dcep.study.file_matches import json_text, matches_in, table_text
from dcep.traces.base import ReadOptions
from dcep.traces.query_readings import QueryReadings
from tests.support import seeds

FILTERS = [
    "",
    "",
    "[value > 2]",
    "[value != 1]",
    "[3 <= value or id == 1]",
    '[tag != "x" and value - id < 4]',
]


def pattern(chance, names):
    if len(names) == 1:
        return f"{chance.choice('ABC')}{chance.choice(FILTERS)} as {names}"
    cut = chance.randrange(1, len(names))
    window = chance.choice(["", "", " within 2s", " within 9s"])
    sign = chance.choice(["->", "&"])
    return f"({pattern(chance, names[:cut])} {sign} {pattern(chance, names[cut:])}{window})"


def query(chance):
    names = "abcd"[: chance.choice([1, 2, 3, 3, 4])]
    pairs = [chance.sample(names, 2) for _ in range(chance.randrange(3) if names != "a" else 0)]
    tests = [
        f"{a}.{chance.choice(['id', 'tag'])} == {b}.{chance.choice(['id', 'id', 'tag'])}" for a, b in pairs
    ]
    clauses = chance.choice(["", " within 0s", " within 20s"]) + chance.choice(
        ["", "", " group by id", " group by tag, id"]
    )
    return pattern(chance, names) + f" where {' and '.join(tests)}" * bool(tests) + clauses


def texts(readings, tree):
    return "".join(json_text(matches_in(readings, tree, True))), "".join(
        table_text(matches_in(readings, tree, False))
    )


@pytest.mark.slow
def test_it_finds_what_the_matchers_do(tmp_path, monkeypatch):
    path, matched = tmp_path / "readings.csv", 0
    for seed in seeds(50):
        chance = random.Random(seed)
        cells = range(60), "ABC", ["", 0, 1, 3, 4, 5], ["", 1, 1, 2, "2.0"], ["", "x", "x", "y", "1", "1.0"]
        rows = [list(map(chance.choice, cells)) for _ in range(200)]
        rows.sort(key=lambda row: row[0] + seed % 2 * chance.randrange(3))
        path.write_text(
            "time,stream,value,id,tag\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
        )
        tree = compile_query(text := query(chance))
        readings = QueryReadings(path, ReadOptions(), QueryDemand([tree]))
        assert is_columnar(tree), text
        found = texts(readings, tree)
        with monkeypatch.context() as patch:
            patch.setattr(file_matches, "is_columnar", lambda tree: False)
            assert found == texts(readings, tree), text
        matched += len(tree) > 1 and len(json.loads(found[0])) > 2
    assert matched > 12


@pytest.mark.parametrize(
    "text",
    [
        "A -> B reuse",
        "A -> B select last",
        "A -> !C -> B",
        "A | B",
        "A{2}",
        "(A group by id) -> B",
        "A+",
        "A as a -> B as b where a.id < b.id",
    ],
)
def test_it_leaves_the_rest_to_them(text):
    assert not is_columnar(compile_query(text))

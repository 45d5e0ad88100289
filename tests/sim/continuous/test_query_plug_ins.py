"""Own functions, aggregates and operators in runs, in commands and in their conformance tests."""

import json
import random
from collections import Counter
from pathlib import Path

import pytest

from dcep import conform
from dcep.core.units import NEVER
from dcep.errors import InputError
from dcep.sim.run import simulate
from dcep.study.conformance import _processes
from tests.apps.continuous import test_migration
from tests.apps.continuous.stage import NODES, Asked, play, prompt
from tests.apps.continuous.test_invariant import expected, played
from tests.cep.plug_ins import RUNNING, SQUARES, write, write_all
from tests.cep.random_queries import random_rows
from tests.support import config, metrics, readings, tables

CHAIN = ["network=ideal", "scenario=lm_hd_chain"]
STDDEV = "query.text=stddev(A.value, 10s) > 5"
QUERIES = [
    "(A batch B) below C[growth(value, 0.2) < 1] within 12s",
    "squares(A.value, 5s) > 0.05 batch stddev(B.value, 2) > 0.01 reuse",
    "(A below B) batch C select last",
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_all()


@pytest.mark.slow
@pytest.mark.parametrize("migration", test_migration.LOSSLESS)
def test_state_survives_migration(monkeypatch, migration):
    monkeypatch.setattr(test_migration, "text_of", str)
    for query in QUERIES[:2]:
        monkeypatch.setattr(test_migration, "drawn", lambda *_, query=query: query)
        notes, _, wanted = test_migration.stormy(random.Random(0), migration)
        assert test_migration.notified(notes) == wanted, query
        assert wanted and any(move.state_events for move in notes.of("migrations"))


@pytest.mark.slow
@pytest.mark.parametrize("placement", ["heuristic", "one_hop_neighbors"])
def test_replicas_and_splitting_keep_the_invariant(placement):
    found = 0
    for seed in range(9):
        chance = random.Random(seed)
        asked, rows = Asked(QUERIES[seed % 3], chance.randrange(NODES)), random_rows(chance)
        splitting = ["operators", "leaves", "whole"][seed // 3]
        notes = played(chance, [asked], rows, placement, overrides=[f"splitting={splitting}"])
        assert {ids for _, ids in notes.notified} == set(expected(asked, rows)), seed
        found += bool(notes.notified)
    assert found > 4


def test_what_a_step_keeps_is_shed_and_accounted_for():
    given = readings("B@0 A@1 A@2 A@3 B@4 A@5")
    notes = play(prompt(), "A batch B", given, "centralized", NEVER, partial_events=2)
    assert [ids for _, ids in notes.notified] == [(2, 3, 4)]
    assert Counter(notes.causes()) == {"unmatched": 1, "shed_partial": 1, "still_partial": 1}


@pytest.mark.parametrize(
    "text",
    [
        "stddev(A.value, 10s) > 5",
        "stddev(A.value, 4) == 0 -> count(B[growth(10, value) > 2], 9s) >= 3",
        "A as a -> !C -> B as b where growth(a.value, b.value) > 0.5",
        "A[value > 30] resembles B",
        "A{2} below (B | C) within 5s",
    ],
)
def test_each_round_completes_the_query_once(text):
    found = metrics(tables(*CHAIN, f"query.text={text}", "workload.rounds=4"))
    assert found["expected"] == found["true_positives"] == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stddev(A.value, 3) < 0", "no readings that satisfy `stddev"),
        ("A[growth(x, y) > 1]", "cannot choose the 'x'"),
        ("A[value > 9] below B[value < 1]", "no readings that complete the query"),
        ("A[root(value) > 1]", r"raised NameError.*root.py:4\)\n"),
    ],
)
def test_rounds_refuse_what_they_cannot_complete(text, message):
    write("function", "root", "def compute(self, x): return sqrt(x)")
    with pytest.raises(InputError, match=f"{message}.*workload=poisson"):
        config(f"query.text={text}")


def test_an_edit_changes_the_ids_of_the_runs_that_name_it_and_no_others():
    text = '"stddev(A.value, 3) > 5"'
    ranges = ["workload=poisson", "mobile_query=reactive", "query.text=A"]
    using = [[STDDEV], [f"queries.others=[{{text:{text}}}]"], [*ranges, "continuous=true"]]
    using[-1].append(f"mobile_query.text={text}")
    runs = [*using, ["query.text=A resembles B"], ["query.text=avg(A.value, 3) > 5"]]
    before = [config(*each) for each in runs]
    with Path("config/aggregate/stddev.py").open("a") as file:
        file.write("# edited\n")
    changed = [config(*each).run_id() != old.run_id() for each, old in zip(runs, before, strict=True)]
    assert changed == [True, True, True, False, False]
    assert "plug_ins" not in before[-1].identity()


def test_a_config_keeps_the_part_of_its_digest():
    planned, rows = config(*CHAIN, STDDEV, "workload.rounds=2"), Counter()
    write("aggregate", "stddev", "def compute(self, values): return 0")
    simulate(planned, lambda table, frame: rows.update({table: frame.height}))
    assert rows["notifications"] == 2


def test_an_operator_has_a_cost_of_its_own():
    run = [*CHAIN, "query.text=A below B", "workload.rounds=2"]
    assert metrics(tables(*run, "processing.event_s_by_kind={below:0.25}"))["delay_processing_s"] == 0.25
    with pytest.raises(InputError, match="did you mean below"):
        config(*run, "processing.event_s_by_kind={belov:1}")


def test_match_loads_what_an_operator_reads(dcep):
    write(
        "operator", "same", "reads_text = ('tag',)\nfits = lambda _, a, b: a.values('tag') == b.values('tag')"
    )
    Path("r.csv").write_text("time,stream,tag,t\n1,A,red,1\n2,B,blue,0\n3,B,red,0\n")
    _, out, _ = dcep("match", "A[growth(t, 3) == 2] same B", "r.csv", "--json")
    assert [each["readings"] for each in json.loads(out)] == [[0, 2]]


def test_the_rates_of_a_failing_plug_in_are_an_error(dcep):
    write("function", "mine", "def compute(self, x): return x.y")
    succeeded, _, err = dcep("query", "A[mine(value) > 1]")
    assert not succeeded and "config/function/mine.py:4" in err


@pytest.mark.slow
def test_an_archive_is_read_without_the_plug_ins_and_rerun_with_trust(dcep):
    path = write("aggregate", "squares", RUNNING, SQUARES + "open('executed', 'w').close()")
    query = "query.text=squares(A.value, 2) > 50 batch B"
    assert dcep("run", *CHAIN, query, "workload=poisson", "workload.duration_s=9", "--out", "r")[0]
    Path("executed").unlink()
    path.write_text(path.read_text() + "\n# so that it would be executed anew")
    for command in ("verify", "r"), ("explain", "r"):
        assert dcep(*command)[0] and not Path("executed").exists()
    succeeded, out, _ = dcep("verify", "r", "--trust", "--rerun", 1)
    assert succeeded and "gives the same rows" in out and Path("executed").exists()


@pytest.fixture
def in_process(monkeypatch):
    monkeypatch.setattr(_processes, "_in_a_process", lambda work, cases, *_: list(map(work, cases)))


@pytest.mark.slow
@pytest.mark.parametrize(
    "part", ["aggregate=stddev", "aggregate=max", "function=growth", "operator=resembles", "operator=batch"]
)
def test_they_conform(in_process, part):
    assert "notified exactly" in conform(part, *CHAIN)


COUNTING = "def {}(self, *_):\n    calls.append(1)\n    return len(calls) % 3 == 0"


@pytest.mark.parametrize(
    ("group", "members", "rest", "overrides", "message"),
    [
        ("function", "def compute(self, x): return random.random()", "", [], "not deterministic"),
        ("function", "def compute(self, x): pass", "", [], "no value for any sample"),
        ("function", "def compute(self, x): return x", "", ["query.text=A"], "would not test it"),
        ("function", "def compute(self, x): return x", "", ["query.text=A[mine(value) < 0]"], "no run has a"),
        ("aggregate", COUNTING.format("compute"), "calls = []", [], "not deterministic"),
        ("aggregate", RUNNING, SQUARES.replace("-=", "+="), [], "the running result is"),
        ("aggregate", RUNNING, SQUARES.replace("self.total", "Squares.total"), [], "the running result is"),
        ("operator", COUNTING.format("fits"), "calls = []", [], "not deterministic"),
    ],
    ids=["random", "no value", "unused", "no match", "state", "wrong", "shared", "counting"],
)
def test_a_broken_one_does_not(in_process, group, members, rest, overrides, message):
    write(group, "mine", members, rest)
    with pytest.raises(AssertionError, match=message):
        conform(f"{group}=mine", *CHAIN, *overrides)

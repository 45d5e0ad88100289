"""Own functions, aggregates and operators in the language and the reference evaluator."""

import random
import re
import statistics
from fractions import Fraction
from pathlib import Path

import pytest

from dcep.cep.needs import needs
from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from dcep.core.readings import Need
from dcep.core.sources import Module, Source, offered
from dcep.errors import InputError
from dcep.locations import ROOT
from tests.cep.plug_ins import write, write_all
from tests.cep.test_language import shape
from tests.support import readings


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_all()


def matches(query, given):
    return Reference(compile_query(query), readings(given)).readings


def rows(seed, streams="AB", count=60):
    chance = random.Random(seed)
    times = sorted(chance.randrange(count) for _ in range(count))
    return [(time, chance.choice(streams), chance.randrange(-30, 30) / 10) for time in times]


@pytest.mark.parametrize(
    ("name", "definition", "bound"),
    [
        ("stddev", lambda values: statistics.stdev(values) if values[1:] else 0, "1.5321"),
        ("squares", lambda values: sum(Fraction(str(value)) ** 2 for value in values), "12.5"),
    ],
)
@pytest.mark.parametrize("window", ["4s", "3"])
def test_an_aggregate_against_brute_force(name, definition, bound, window):
    given, wanted = rows(name, "A", 200), []
    for last, (now, _, _) in enumerate(given):
        ids = [id for id in range(last + 1) if (now - given[id][0] <= 4 if "s" in window else last - id < 3)]
        if ("s" in window or len(ids) == 3) and definition([given[id][2] for id in ids]) > Fraction(bound):
            wanted.append(tuple(ids))
    assert matches(f"{name}(A.value, {window}) > {bound} reuse", given) == wanted
    assert 30 < len(wanted) < 160


def test_the_deviation_of_equal_values_is_zero():
    assert matches("stddev(A.value, 3) == 0", "A@1=0.1 A@2=0.1 A@3=0.1") == [(0, 1, 2)]


def test_a_function_against_brute_force():
    given = rows(1)
    wanted = {
        (a, b)
        for a, (early, first, old) in enumerate(given)
        for b, (late, second, new) in enumerate(given)
        if (first, second) == ("A", "B") and 0 < late - early <= 9 and old and (new - old) / abs(old) > 0.55
    }
    found = matches(
        "A as a -> B as b where growth(a.value, b.value) > 0.55 within 9s select each reuse", given
    )
    assert set(found) == wanted and len(found) == len(wanted) > 20


@pytest.mark.parametrize("selection", ["first", "last", "each"])
@pytest.mark.parametrize("consumption", ["consume", "reuse"])
def test_a_test_of_pairs_works_as_a_condition_of_and(selection, consumption):
    given, clauses = rows(2, "ABC", 150), f"within 6s select {selection} {consumption}"
    wanted = matches(f"A{{2}} as a & (B | C) as b where a.value < b.value {clauses}", given)
    assert matches(f"A{{2}} below (B | C) {clauses}", given) == wanted and len(wanted) > 5


def test_an_operator_with_state_against_brute_force():
    given, wanted, waiting = sorted(rows(3, "AAB", 200), key=lambda row: row[:2]), [], []
    for id, (now, stream, _) in enumerate(given):
        waiting = [each for each in waiting if now - given[each][0] <= 3]
        if stream == "A":
            waiting.append(id)
        elif len(waiting) >= 2:
            wanted.append((*waiting, id))
            waiting = []
    assert matches("A batch B within 3s", given) == wanted and len(wanted) > 15


def test_where_holds_for_the_matches_of_a_step():
    given = "A@1=1 A@2=5 B@3=3 A@4=1 A@5=2 B@6=3"
    assert matches("A as a batch B as b where a.value < b.value", given) == [(3, 4, 5)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A below B <> C batch D & E", "((((A below B) <> C) batch D) & E)"),
        ("below below (below)", "(below below below)"),
        ("stddev & growth[growth > growth(growth, 1)]", "(stddev & growth[growth > growth(growth, 1)])"),
        ("STDDEV(stddev.stddev, 3) > 1", "stddev(stddev.stddev, 3) > 1"),
        ("A as below where below.batch > 1", "A[batch > 1]"),
    ],
)
def test_names_mean_what_their_place_says(text, expected):
    assert shape(text) == expected


@pytest.mark.parametrize(
    ("text", "position", "expected"),
    [
        ("B & stdev(A.value, 5s) > 1", 4, "no aggregate 'stdev'.*did you mean stddev?"),
        ("avrg(A.value, 5s) > 1", 0, "did you mean avg?"),
        ("A[ab(value) > 1]", 2, "no function 'ab'.*did you mean abs?"),
        ("A[avg(value, 5s) > 1]", 2, "avg is an aggregate"),
        ("growth(A.value, 5s) > 1", 0, "growth is a function"),
        ("below(A, B)", 0, "as in A below B"),
        ("A belov B", 2, "no operator 'belov'.*did you mean below?"),
        ("A withn 5s", 2, "did you mean within?"),
        ("A and B", 2, "is written &"),
        ("A[growth(value) > 1]", 2, r"expected growth\(old, new\), found 1 argument"),
        ("A[growth(value, 'x') > 1]", 2, "found text"),
    ],
)
def test_a_wrong_name_is_marked(text, position, expected):
    with pytest.raises(InputError, match=f"^character {position + 1}: .*{expected}"):
        compile_query(text)


USES = {"function": "A[mine(value) != 7]", "aggregate": "mine(A.value, 1) != 7", "operator": "A mine B"}


@pytest.mark.parametrize("group", ["function", "aggregate"])
@pytest.mark.parametrize(
    ("answer", "found"),
    [
        *((each, 0) for each in ("None", "math.nan", "7", "numpy.float32(7)", "numpy.int64(7)")),
        *((each, 1) for each in ("True", "numpy.True_", "numpy.float64(7.1)", "10 ** 400")),
    ],
)
def test_what_an_answer_means(group, answer, found):
    write(group, "mine", f"def compute(self, given): return {answer}")
    assert len(matches(USES[group], "A@1")) == found


def test_what_a_function_is_given():
    write("function", "odd", "def compute(self, number): return number % 2")
    given = "A@1(id=12345678901234567891) A@2(id=12345678901234567892) A@3(id=red) A@4"
    assert matches("A[odd(id) != 0]", given) == [(0,)]


@pytest.mark.parametrize(
    ("group", "members", "message"),
    [
        ("function", "def compute(self, x): return '8'", "a finite number or None, found '8'"),
        ("function", "def compute(self, x): return math.inf", "a finite number or None, found inf"),
        ("function", "def compute(self, x): return 1 / x", "raised ZeroDivisionError"),
        ("function", "def compute(self, *x): return 1", "a fixed number of arguments"),
        ("aggregate", "def compute(self, values): return values", r"found \[0.0\]"),
        ("aggregate", "def compute(self, values): return statistics.stdev(values)", "raised StatisticsError"),
        ("aggregate", "def running(self): return 1\ndef compute(self, v): pass", "expected an object with"),
        ("operator", "def fits(self, left, right): pass", "True or False, found None"),
        ("operator", "def fits(self, left, right): return not left.values('id')", "list 'id' in .*`reads`"),
        ("operator", "def step(self, side, event, kept): pass", "a list of matches, found None"),
        ("operator", "def step(self, side, event, kept): return [event]", "each match to be a list"),
        ("operator", "def step(self, side, event, kept): return [[]]", "each match to be a list"),
        ("operator", "def step(self, s, event, kept): kept[0].append(event); return []", "events of side 0"),
    ],
)
def test_a_fault_names_its_line(group, members, message):
    write(group, "mine", members)
    with pytest.raises(InputError, match=rf"^{group}=mine: .*{message}.*\(config/{group}/mine.py:4\)"):
        matches(USES[group], "A@1 B@2")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("def fit(self, a, b): pass", "one of the methods"),
        ("reads = 'id'\ndef fits(self, a, b): pass", "expected a tuple"),
    ],
)
def test_an_unfit_operator_is_refused(members, message):
    write("operator", "mine", members)
    with pytest.raises(InputError, match=f"{message}.*mine.py:3"):
        compile_query("A mine B")


def test_settings_are_refused_rather_than_ignored():
    path = write("function", "mine", "size: int\ndef compute(self): return self.size")
    with pytest.raises(InputError, match=r"mine.py:1: .*give size a default"):
        compile_query("A[mine() > 1]")
    write("function", "mine", "size: int = 2\ndef compute(self): return self.size")
    assert matches("A[mine() == 2]", "A@1")
    path.with_suffix(".yaml").write_text("size: 3")
    with pytest.raises(InputError, match=r"mine.yaml would not be read"):
        compile_query("A[mine() > 1]")


def test_what_they_read_is_needed():
    write("operator", "mine", "reads = ('x',)\nreads_text = ('id',)\ndef fits(self, a, b): pass")
    assert set(needs(compile_query("stddev(A.t, 2) > 1 mine B[growth(u, v) > 1]"))) == {
        *(Need(stream, key, ordered=True) for stream, key in ("At", "Bu", "Bv", "Ax", "Bx")),
        *(Need(stream, "id") for stream in "AB"),
    }


def test_only_what_is_named_is_executed():
    Path("config/aggregate/broken.py").write_text("raise SystemExit")
    assert compile_query("broken & stddev(broken.broken, 2) > 1")
    with pytest.raises(InputError, match="did you mean broken"):
        compile_query("brokem(A.value, 2) > 1")


def test_no_stale_part_is_seen(tmp_path, monkeypatch):
    def value():
        return [n for n in range(4) if matches(f"A[mine() == {n}]", "A@1")]

    path = write("function", "mine", "def compute(self): return 1")
    first = Source.of_file("function", "mine", Module.read(path))
    assert value() == [1]
    write("function", "mine", "def compute(self): return 2")
    assert value() == [2]
    with offered([first]):
        assert value() == [1]
    with offered([], alone=True), pytest.raises(InputError, match="no function 'mine'"):
        value()
    (tmp_path / "other").mkdir()
    monkeypatch.chdir(tmp_path / "other")
    write("function", "mine", "def compute(self): return 3")
    assert value() == [3]


def test_a_plug_in_cannot_pass_for_a_built_in_one():
    assert compile_query("avg(A.value, 2) > 1")
    write("aggregate", "avg", "def compute(self, values): return 1")
    with pytest.raises(InputError, match="rename yours"):
        compile_query("avg(A.value, 2) > 1")


def test_the_examples_of_the_guide():
    guide = (ROOT / "docs" / "own_operators.md").read_text()
    for path, code in re.findall(r"```python\n# (\S+)\n(.+?)```", guide, re.DOTALL):
        Path(path).write_text(code)
    assert matches("spread(A.value, 2) > 3", "A@1=1 A@2=2 A@3=6") == [(1, 2)]
    assert matches("A[hypot(u, v) == 5]", "A@1(u=3,v=3) A@2(u=3,v=4)") == [(1,)]
    assert matches("A near B", "A@1(x=0,y=0) B@2(x=40,y=40) B@3(x=30,y=40)") == [(0, 2)]
    assert matches("A until B", "B@0 A@1 A@2 B@3 B@4") == [(1, 2, 3)]

"""Classes from a notebook's cells and from scripts: their source, and what may be cached."""

import importlib
import sys
from pathlib import Path

import pytest
from pydantic import PrivateAttr

from dcep import InputError, Policy, host, run, sweep
from dcep.api.cells.definitions import NoSource
from dcep.api.cells.source import written_source
from dcep.archive.plug_ins import stored_sources
from dcep.archive.reader import Archive

BRIEF = {"network": "ideal", "workload.rounds": 2, "scenario.drain_s": 1}
FIXED = """import dcep
class Fixed(dcep.Policy):
    def place(self, operators, view):
        return {op.id: dcep.host(view.source(op.stream) if op.stream else where()) for op in operators}
"""
ANSWER = (
    "import dcep\nclass Mine(dcep.Policy):\n    def place(self, operators, view):\n        return {}\nMine"
)


def root_host(result):
    hosts = result.table("hosts").join(result.table("operators"), on="operator_id").collect()
    return hosts.filter(hosts["parent_id"].is_null())["node"].item()


def alone(part):
    """Its answer, if only its source is executed."""
    module = type(sys)("alone")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "alone", module)
        source = written_source(part)
        exec(compile(source.modules[source.main].code, "", "exec", dont_inherit=True), vars(module))
        return getattr(module, part.__name__)().place(None, None)


@pytest.mark.parametrize(
    ("earlier", "expression", "expected"),
    [
        (
            "from math import inf, sqrt as root\nK = {'a': (1,), 'b': [-inf, {2}]}",
            "K['a'], root(4)",
            ((1,), 2),
        ),
        ("import numpy as np\nW, n = np.arange(3.0), np.int32(2)", "W[n]", 2),
        ("from polars import col", "col('a').meta.output_name()", "a"),
        ("import scipy.special", "scipy.special.comb(4, 2)", 6),
        ("def odd(n): return n and even(n - 1)\ndef even(n): return not n or odd(n - 1)", "even(4)", True),
        ("def f(x): return x + 1\ng, table = f, {'f': f, 'm': max}", "g(1), table['m'](1, 3)", (2, 3)),
        ("double = lambda x: 2 * x", "double(2)", 4),
        ("import functools\n@functools.cache\ndef f(x): return x + K\nK = 1", "f(1)", 2),
        ("def twice(f):\n    return lambda: 2 * f()\ndef one(): return 1", "twice(one)()", 2),
        (
            "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int = 1\np = P(5)",
            "p.x, P().x",
            (5, 1),
        ),
        ("from typing import NamedTuple\nclass P(NamedTuple):\n    x: int = 3", "P().x", 3),
        ("import enum\nclass E(enum.Enum):\n    A = 7\nchosen = E.A", "chosen.value", 7),
        ("from pathlib import Path\nfile = Path('a/b')", "file.name", "b"),
        (
            "def make(k):\n    def f():\n        return '''a\n    b''' * k\n    return f\nf = make(1)",
            "f()",
            "a\n    b",
        ),
        ("import re\nR = re.compile('a+', re.I)", "R.match('Aab')[0]", "Aa"),
        (
            "from typing import Literal\nH, O, L = dict[int, tuple[int, ...]], int | None, Literal['a']",
            "str(H), str(O), L.__args__",
            ("dict[int, tuple[int, ...]]", "int | None", ("a",)),
        ),
        (
            "import pydantic, typing\nShare = typing.Annotated[float, pydantic.Field(ge=0, le=1)]",
            "Share.__metadata__[0].metadata[1].le",
            1,
        ),
        ("from __future__ import annotations\ndef f(x: Unknown = 1): return x", "f()", 1),
    ],
)
def test_the_source_does_alone_what_the_class_does(cell, earlier, expression, expected):
    cell(earlier)
    assert alone(cell(ANSWER.replace("{}", expression))) == expected


def test_a_class_in_a_function_takes_its_locals_and_its_base_along(cell):
    cell("import dcep\nfrom pydantic import Field\nhops = 100")
    cell("class Base(dcep.Policy):\n    _own: int = 1\n    def place(self, a, b): return Base.__name__")
    cell(
        "def make(hops, more):\n"
        "    class Mine(Base):\n"
        "        limit: int = Field(hops, ge=0)\n"
        "        def place(self, a, b): return self.limit + more + self._own, super().place(a, b)\n"
        "    return Mine"
    )
    assert alone(cell("make(2, 30)")) == (33, "Base")
    cell("class Far(make(2, 30)):\n    limit: int = 8")
    assert alone(cell("Mine = make(2, 30)\nclass Far(Mine):\n    limit: int = 9\nFar")) == (40, "Base")


@pytest.mark.parametrize(
    ("cells", "why"),
    [
        (["K = object()", ANSWER.replace("{}", "K")], "K holds an object of type object"),
        (["import random\nK = random.Random(1)", ANSWER.replace("{}", "K")], "K holds an object"),
        (["K = []\nK.append(K)", ANSWER.replace("{}", "K")], "holds itself"),
        (["K = list(range(10**6))", ANSWER.replace("{}", "K")], "more than 100,000 items"),
        (["K = L = []", ANSWER.replace("{}", "K, L")], "L is not what"),
        (["K = 1\ndef f(k=K): return k", "K = 2", ANSWER.replace("{}", "f()")], "f is not what"),
        (["def f(): return f.k\nf.k = 1", ANSWER.replace("{}", "f()")], "f is not what"),
        (
            ["K = 1", ANSWER.replace("    def", "    k: int = K\n    def"), "K = 2\nMine"],
            "Mine.k is not what",
        ),
        ([ANSWER, "Mine.place = lambda *_: 1\nMine"], "Mine.place is not what"),
        ([ANSWER.replace("{}", "globals()['K']")], "uses globals"),
        ([ANSWER.replace("return {}", "from __main__ import K")], "uses __main__"),
        ([f"exec({ANSWER!r})\nMine"], "is in no cell or file"),
    ],
)
def test_what_its_text_does_not_cover_has_no_source(cell, cells, why):
    with pytest.raises(NoSource, match=why):
        written_source([*map(cell, cells)][-1])


def test_a_file_that_was_edited_after_its_import_is_no_source(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    monkeypatch.delitem(sys.modules, "edited", raising=False)
    Path("edited.py").write_text(ANSWER.replace("{}", "1"))
    part = importlib.import_module("edited").Mine
    Path("edited.py").write_text(ANSWER.replace("{}", "22"))
    with pytest.raises(NoSource, match="edited since"):
        written_source(part)
    assert alone(importlib.reload(sys.modules["edited"]).Mine) == 22


@pytest.mark.slow
def test_a_changed_constant_or_helper_is_simulated_anew_and_nothing_else_is(cell):
    cell("import functools\nNODE = 3\n@functools.cache\ndef where(): return NODE")
    part, seen = cell(FIXED + "Fixed"), []
    for change in "", "unrelated = 1", "NODE = 4", "def where(): return NODE + 1", FIXED:
        cell(change)
        result = run(BRIEF | {"placement": cell("Fixed") if change == FIXED else part})
        seen.append((root_host(result), result.cached))
    assert seen == [(3, False), (3, True), (4, False), (5, False), (5, True)]
    (source,) = stored_sources(Archive(result))
    assert b"NODE = 4" in source.modules[source.main].code
    assert source.digest == result.config["placement"]["source_digest"]


@pytest.mark.parametrize(
    ("helper", "why"),
    [
        ("calls = []\ndef where():\n    calls.append(1)\n    return 3", "changed a variable"),
        ("import random\ndef where(): return random.randrange(3, 4 + 1) * 0 + 3", "global generator"),
        ("import types\nown = [object()]\ndef where(): return 3 * len(own)", "own holds an object"),
    ],
)
def test_a_run_that_no_digest_covers_is_not_cached(cell, helper, why, capsys):
    cell(helper)
    result = run(BRIEF | {"placement": cell(FIXED + "Fixed")})
    assert root_host(result) == 3
    assert why in result.warnings[-1]
    assert why in capsys.readouterr().err
    assert not list(Path().rglob("*.zip"))


def test_a_class_without_source_gets_a_new_id_each_time_and_no_sweep(cell):
    part = cell(f"def where(): return 3\nexec({FIXED!r})\nFixed")
    assert run(BRIEF | {"placement": part}).run_id != run(BRIEF | {"placement": part}).run_id
    with pytest.raises(InputError, match=r"needs? its source.*move it to config/placement/fixed\.py"):
        sweep("mine", {"placement": part})


@pytest.mark.parametrize(
    ("helper", "error"),
    [
        ("x = 1\ndef where():\n    return 1 / 0", r"raised ZeroDivisionError.*\(Cell In\[1\], line 3\)"),
        ("def where(): return -5", r"placement=fixed: .*\(Cell In\[2\], line 3\)"),
    ],
)
def test_an_error_names_the_cell_and_line(cell, helper, error):
    cell(helper)
    with pytest.raises(InputError, match=error):
        run(BRIEF | {"placement": cell(FIXED + "Fixed")})


class OnNode(Policy):
    node: int = 3
    _notes: dict = PrivateAttr(default_factory=dict)

    def place(self, operators, view):
        return {each.id: host(view.source(each.stream) if each.stream else self.node) for each in operators}


def test_an_instance_is_its_class_with_settings_whatever_file_has_its_name():
    Path("config/placement").mkdir(parents=True)
    Path("config/placement/on_node.yaml").write_text("kind: heuristic\n")
    result = run(BRIEF | {"placement": OnNode(node=7)})
    assert root_host(result) == 7
    assert run(BRIEF | {"placement": OnNode, "placement.node": 7}).run_id == result.run_id
    assert run(BRIEF | {"placement": "on_node"}).config["placement"]["kind"] == "heuristic"


def test_a_metric_keeps_the_value_that_it_had_when_the_run_was_made(cell):
    cell("import dcep, polars as pl\nK = 2")
    part = cell(
        "class Twice(dcep.Metric):\n    table = 'nodes'\n    def value(self): return pl.len() * K\nTwice"
    )
    result = run(BRIEF, parts=[part])
    cell("K = 3")
    assert result.metrics["twice"] == Archive(result).summary("metrics")["twice"].item() == 60
    assert (again := run(BRIEF, parts=[part])).cached
    assert again.metrics["twice"] == 90


@pytest.mark.parametrize(
    ("text", "key", "error"),
    [
        (ANSWER, "network", "network: Mine belongs to the group placement"),
        (
            ANSWER.replace("Mine", "Heuristic"),
            "placement",
            r"In\[1\], line 2: dcep has a placement=heuristic",
        ),
        (ANSWER.replace("place", "plaec"), "placement", r"In\[1\], line 2: Mine does not implement place"),
        ("class Mine: pass\nMine", "placement", "expected an option's name or a part"),
    ],
)
def test_a_wrong_class_is_refused(cell, text, key, error):
    with pytest.raises(InputError, match=error):
        run({key: cell(text)})

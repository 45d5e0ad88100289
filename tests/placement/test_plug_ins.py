"""A policy in a project's own file or in an installed package: loading, identity and faults."""

import json
import os
import py_compile
import subprocess
import sys
from codecs import BOM_UTF8
from pathlib import Path

import pytest

from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.locations import CACHE, ROOT
from dcep.study.assemble import assemble
from dcep.study.cache import cached_run, new_runs
from dcep.study.plan import plan_study
from dcep.study.project import create_project
from tests.placement.plug_ins import AT_SINK, QUICK, nested, source, write
from tests.support import config, metrics, tables

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shared_project(project, tmp_path_factory, monkeypatch):
    """For tests that change no YAML, as configs are composed once per folder."""
    folder = tmp_path_factory.getbasetemp() / "plug_ins"
    folder.mkdir(exist_ok=True)
    monkeypatch.chdir(folder)


def everywhere(decision):
    return f"return {{each.id: {decision} for each in operators}}"


def hosts(*overrides):
    return set(tables(*QUICK, *overrides)["hosts"]["node"])


def runs(*overrides):
    return plan_study(Study(title="test"), [*QUICK, *overrides]).runs


def test_settings_come_from_the_yaml_and_overrides_and_numpy_integers_are_nodes():
    write(source(everywhere("host(numpy.int64(self.node))"), "node: int = 5"), settings="node: 3")
    assert hosts("placement=mine") == {3} and hosts("placement=mine", "placement.node=4") == {4}
    assert hosts(*nested("mine")) == {5}
    with pytest.raises(InputError, match=r"placement\.nod: unknown key; did you mean node"):
        config("placement=mine", "placement.nod=4")


def test_an_edit_renews_its_own_runs_and_no_others():
    path = write()
    write(name="other")

    def planned():
        return [*runs("placement=heuristic,other,mine"), *runs(*nested("mine"))]

    before = planned()
    for run in before:
        cached_run(CACHE, run)
    path.write_bytes(BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert planned() == before
    write(source(everywhere("host(1)")))
    assert new_runs(planned()) == planned()[2:] and hosts("placement=mine") == {1}


def test_an_edit_during_a_sweep_is_caught_before_it_is_executed():
    write()
    [run] = runs("placement=mine")
    write(source(top="open('executed', 'w').close()"))
    with pytest.raises(InputError, match=r"config/placement/mine\.py\) has changed"):
        cached_run(CACHE, run)
    assert not Path("executed").exists()


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Installed, with the policy `theirs`, which imports its host only when it is asked."""
    files = {
        "theirs-1.dist-info/METADATA": "Name: theirs\nVersion: 1\n",
        "theirs-1.dist-info/entry_points.txt": "[dcep.policies]\ntheirs = their.policy:Mine\n"
        "absent = no_such.policy:Mine\nmisspelt = their.policy:Mien\n",
        "their/__init__.py": "",
        "their/policy.py": source(f"from .where import NODE; {everywhere('host(NODE)')}"),
        "their/where.py": "NODE = 1\n",
    }
    for name, text in files.items():
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("site", name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "site")
    return tmp_path / "site" / "their"


def test_an_entry_point_needs_no_yaml_and_runs_the_sources_that_its_id_is_of(package):
    helper, before = package / "where.py", config("placement=theirs").run_id()
    assert hosts("placement=theirs") == {1}
    py_compile.compile(helper, invalidation_mode=py_compile.PycInvalidationMode.TIMESTAMP)
    status = helper.stat()
    helper.write_text("NODE = 2\n")
    os.utime(helper, ns=(status.st_atime_ns, status.st_mtime_ns))  # Python would trust the .pyc
    assert config("placement=theirs").run_id() != before and hosts("placement=theirs") == {2}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "found no source of no_such.policy"),
        ("misspelt", "policy.py:1: expected Mien to be a class"),
    ],
)
def test_a_bad_entry_point_is_named(package, name, message):
    with pytest.raises(InputError, match=message):
        config(f"placement={name}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from dcep import Policy\n", r"mine.py:1: expected a class that derives from dcep.Policy"),
        (source() + "class Second(Mine): pass\n", r"mine.py:10: expected one part .* Mine, Second"),
        (source().replace("def place", "def plaec"), r"mine.py:5: Mine does not implement place"),
        (source(top="x = = 1"), r"mine: raised SyntaxError: invalid syntax \(config/placement/mine.py:3\)"),
        (source(top="import no_such"), r"raised ModuleNotFoundError: .*no_such.* \(.*mine.py:3\)"),
        (source(top="sys.exit(0)"), r"raised SystemExit: 0 \(.*mine.py:3\)"),
        (source(members="limit: float = float('inf')"), r"mine.py:5: expected settings that JSON can hold"),
        (source(members="streams: set[str] = {'A'}"), r"mine.py:5: expected settings that JSON can hold"),
        (source(members="def check(self, *_): 1 / 0"), r"mine: raised ZeroDivisionError: .*mine.py:6\)"),
        (source(members="def check(self, *_): raise NoRoute"), r"mine: raised NoRoute \(.*mine.py:6\)"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_disturbs_no_other_policy(shared_project, text, message):
    write(text)
    for overrides in ["placement=mine"], nested("mine"):
        with pytest.raises(InputError, match=message):
            config(*overrides)
    assert config("placement=heuristic").placement.kind == "heuristic"


def test_an_own_abstract_base_and_an_imported_policy_do_not_count():
    top = "from dcep.placement.route_based import Heuristic\nclass Base(Policy): pass"
    write(source(top=top).replace("Mine(Policy)", "Mine(Base)"))
    assert type(config("placement=mine").placement).__name__ == "Mine"


def test_no_policy_passes_for_another():
    write(name="heuristic")
    with pytest.raises(InputError, match=r"heuristic\.py:1: dcep has a placement=heuristic"):
        config("placement=heuristic")
    write().with_suffix(".yaml").write_text("kind: centralized\n")
    with pytest.raises(InputError, match=r"mine\.yaml:1: expected `kind: mine`"):
        config("placement=mine")


def test_a_kind_is_no_path_and_a_missing_file_is_named():
    write().rename("config/mine.py")
    with pytest.raises(InputError, match=r"mine\.yaml:2: unknown kind 'mine', with no .*/mine\.py"):
        config("placement=mine")
    for kind in "'../mine'", "config.mine", "[1]":
        with pytest.raises(InputError, match="unknown kind"):
            config(*nested(kind))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("{}[7]", r"raised KeyError: 7 \(config/placement/mine.py:9\)$"),
        ("open('no such')", r"raised FileNotFoundError: .*mine.py:9\)$"),
        ("sys.exit()", r"raised SystemExit \(config/placement/mine.py:9\)$"),
        ("view.source('Z')", r"raised KeyError: 'Z' \(config/placement/mine.py:9\)$"),
        ("pass", "returned None; expected a dict"),
        ("return {0: host(0)}", "returned no decision for operator 1"),
        ("return {id: host(0) for id in range(4)}", "returned a decision for 3"),
        (everywhere("1"), r"returned 1 for operator 0; expected host\(node\)"),
        *(
            (everywhere(f"host({node})"), f"chose an impossible host: there is no node {node}; .* 0 to 19")
            for node in (20, -1, True, 1.0, None, "'1'")
        ),
        (everywhere("replicate([1, 20])"), "chose an impossible host"),
        (everywhere("replicate([1, 2])"), "made replicas .* `replicates = True`"),
        (everywhere("relay(1)"), "relayed operator 0 from node 1 to itself"),
        (everywhere("host(0) if each.stream else relay(1)"), "relayed operator 2 without its subtree"),
    ],
)
def test_a_fault_in_a_run_names_the_policy_and_the_cause(shared_project, body, message):
    write(source(body))
    with pytest.raises(InputError, match=f"^placement=mine: {message}"):
        tables(*QUICK, "placement=mine")


@pytest.mark.parametrize("network", ["ideal", "olsr", "epidemic", "wired"])
def test_a_route_to_an_impossible_node_fails_alike_on_every_network(shared_project, network):
    write(source("view.route(-1)"))
    with pytest.raises(InputError, match=r"^placement=mine: .* there is no node -1; .*mine\.py:9\)"):
        tables(*QUICK, f"network={network}", "placement=mine")


def test_a_policy_may_empty_the_list_that_it_is_given():
    write(source("return {operators.pop().id: host(2) for _ in list(operators)}"))
    assert metrics(tables(*QUICK, "placement=mine"))["delivery_ratio"] == 1


def test_what_it_prints_stays_out_of_the_json(dcep):
    write(source(f"print('placing'); {AT_SINK}", top="print('loading')"))
    succeeded, out, err = dcep("run", *QUICK, "placement=mine", "--out", "out", "--json")
    assert succeeded and json.loads(out)["delivery_ratio"] == 1 and "loading\n" in err and "placing\n" in err


def test_in_a_sweep_it_fails_its_own_runs_and_all_other_results_are_kept():
    def files(pattern):
        return {path: path.stat().st_mtime_ns for path in Path("results").glob(pattern)}

    def archive(name, *overrides):
        assemble(plan_study(Study(title=name), [*QUICK, *overrides]), CACHE, Path("results", name))

    create_project(Path())
    write(source("1 / 0"))
    archive("earlier", "placement=centralized")
    earlier = files("earlier/**/*")
    overrides = " ".join([*QUICK, "placement=mine,halfway,heuristic", "seed=1,2"])
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "--cores=1",
        "--config",
        "name=all",
        f"overrides={overrides}",
    ]
    failed = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True
    )
    assert failed.returncode and "2 of 6 runs" in failed.stderr and "Traceback" not in failed.stderr
    assert "mine: raised ZeroDivisionError: division by zero (config/placement/mine.py:9)" in failed.stderr
    cached = files(".cache/*/*.zip")
    archive("all", "placement=halfway,heuristic", "seed=1,2")
    assert len(cached) == 5 and files(".cache/*/*.zip") == cached
    assert earlier and files("earlier/**/*") == earlier

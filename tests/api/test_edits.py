"""What changes around a plug-in between two calls of one process, and plug-ins that fail while planned."""

import importlib
import sys
from pathlib import Path

import pytest

from dcep import Aggregate, InputError, run
from dcep.analysis.spec import Study
from dcep.study.cache import cached_run
from dcep.study.plan import plan_study
from dcep.study.single import plan_run

BRIEF = {"network": "ideal", "workload.rounds": 1, "scenario.drain_s": 1, "placement": "mine"}
POLICY = """import dcep, pathlib
{}
class Mine(dcep.Policy):
    file: str = "node.txt"
    def input_files(self): return {{"file": pathlib.Path(self.file)}}
    def place(self, operators, view): return {{op.id: dcep.host({}) for op in operators}}
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def policy(top, node):
    write("node.txt", "1")
    write("config/placement/mine.py", POLICY.format(top, node))


def hosts(**more):
    return set(run(BRIEF | more).table("hosts").collect()["node"])


@pytest.mark.slow
def test_a_data_file_that_was_read_on_import_is_read_anew():
    policy("NODE = int(pathlib.Path('node.txt').read_text())", "NODE")
    assert hosts() == {1}
    write("node.txt", "2")
    assert hosts() == {2}


@pytest.mark.slow
def test_a_notebook_may_reload_a_helper_and_only_its_file_counts(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    policy("import shared_helper", "shared_helper.NODE")
    write("shared_helper.py", "NODE = 1")
    assert hosts() == {1}
    sys.modules["shared_helper"].NODE = 3
    assert hosts(seed=2) == {1}
    write("shared_helper.py", "NODE = 22")
    assert importlib.reload(sys.modules["shared_helper"]).NODE == 22


def test_an_import_that_no_digest_covers_gets_a_warning(project, monkeypatch):
    write("src/far_helper.py", "")
    monkeypatch.syspath_prepend(project / "src")
    policy("import far_helper, polars", "1")
    [warning] = plan_run(BRIEF).warnings
    assert warning.startswith("placement=mine imports far_helper, which is in neither its digest nor a pack")


@pytest.mark.parametrize(
    ("group", "text", "key", "sound", "failing"),
    [
        ("placement", "\nclass Mine(:", "placement", "centralized", "mine"),
        ("aggregate", "\nimport nothing", "query.text", "avg(A.value, 9s) > 1", "mine(A.value, 9s) > 1"),
        (
            "workload",
            "import dcep\nclass Mine(dcep.Workload): length_s = size = samples = lambda *_: 1 / 0",
            "workload",
            "poisson",
            "mine",
        ),
    ],
)
def test_a_plug_in_that_fails_while_it_is_planned_fails_its_own_runs(group, text, key, sound, failing):
    write(f"config/{group}/mine.py", text)
    study = Study(title="mixed", overrides=["workload=poisson", "seed=1,2"])
    plan = plan_study(study, [f"{key}='{failing}','{sound}'"])
    rows = zip(plan.columns[key], plan.columns["seed"], plan.runs, strict=True)
    assert {(value, seed): bool(run.error) for value, seed, run in rows} == {
        (value, seed): value == failing for value in (sound, failing) for seed in (1, 2)
    }
    with pytest.raises(InputError, match=f"config/{group}/mine.py:2"):
        cached_run(Path("cache"), plan.runs[0])
    with pytest.raises(InputError, match=f"config/{group}/mine.py:2"):
        plan_study(study, [f"{key}='{failing}'"])
    with pytest.raises(InputError, match="nodes"):
        plan_study(study, [f"{key}='{sound}'", "scenario.nodes=25,-1"])


def test_the_readings_of_rounds_follow_a_constant_of_a_passed_aggregate():
    class Shifted(Aggregate):
        def compute(self, values):
            return max(values) - shift

    overrides = {"query.text": "shifted(A.value, 3) > 5", "workload.rounds": 3, "network": "ideal"}
    ids = set()
    for shift in 0, 900:
        result = run(overrides, parts=[Shifted])
        assert result.metrics["expected"] == 3, shift
        ids.add(result.run_id)
    assert len(ids) == 2

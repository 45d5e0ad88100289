"""The results that the project ships."""

import re
from pathlib import PureWindowsPath

import polars as pl
import pytest

from dcep.archive.reader import Archive
from dcep.locations import REFERENCE, ROOT
from dcep.study.definition import Request, load_study
from dcep.study.plan import plan_study
from tests.archives import findings

STUDIES = sorted(path.parent for path in REFERENCE.glob("*/manifest.json"))


def test_every_study_has_a_reference():
    assert [path.name for path in STUDIES] == sorted(path.stem for path in ROOT.glob("config/study/*.yaml"))


@pytest.mark.slow
def test_the_benchmarks_reference_is_of_its_present_configs():
    """Or `dcep benchmark` has nothing to rank a policy against."""
    some = ["seed=1", "benchmark.workload=producers"]
    plan = plan_study(load_study(Request("some", "policy_benchmark", some)), some)
    assert {run.id for run in plan.runs} <= set(
        Archive(REFERENCE / "policy_benchmark").summary("runs")["run_id"]
    )


def test_the_references_are_small():
    files = (path for path in REFERENCE.rglob("*") if path.is_file())  # a folder's size is the file system's
    assert STUDIES and sum(path.stat().st_size for path in files) < 5_000_000


@pytest.mark.parametrize("source", STUDIES, ids=lambda path: path.name)
@pytest.mark.slow
def test_no_machines_path_is_recorded(source):
    archive = Archive(source)
    assert not any(PureWindowsPath(path).root or path.startswith("~") for path in archive.manifest["inputs"])
    texts = [path.read_text(encoding="utf-8") for path in archive.folder.glob("*.json")]
    assert not re.search(r'["\s=](/\w+){2}', " ".join([*texts, archive.summary("runs").write_csv()]))


@pytest.mark.slow
@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("folder", STUDIES, ids=lambda path: path.name)
def test_a_reference_is_what_this_code_gives(folder):
    """If a change of the results is meant, make the references again: see results/README.md."""
    archive = Archive(folder)
    assert archive.json("study.json")["changes"] == []
    runs = archive.summary("runs").hstack(archive.summary("metrics").drop("run_id"))
    if "simulator" in runs:
        runs = runs.filter(simulator="dcep", seed=1)
    else:  # the quicker half
        runs = runs.filter(pl.col("overhead_messages") <= pl.col("overhead_messages").median())
    run_ids = [runs["run_id"][index] for index in (0, runs.height // 2, -1)]
    assert findings(folder, "failed", run_ids=run_ids) == {}

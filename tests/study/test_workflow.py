"""Tiny studies through the real Snakemake workflow, in a copy of the project that the tests may edit."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import polars as pl
import pytest

from dcep.locations import ROOT

OVERRIDES = "scenario.nodes=25,35 query=ls_hc placement=centralized,heuristic seed=1,2"
SWEEP = ["snakemake", "--config", "name=mine", f"overrides={OVERRIDES}"]


class Project:
    def __init__(self, folder):
        self.folder = folder
        for name in "dcep", "config", "workflow", "profiles", "traces":
            shutil.copytree(ROOT / name, folder / name)
        shutil.copy(ROOT / "Snakefile", folder)

    def start(self, *command, **options):
        environment = os.environ | {"PYTHONPATH": str(self.folder)}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [sys.executable, "-m", *command], cwd=self.folder, env=environment, **output, **options
        )

    def run(self, *command, cores=2, status=0):
        process = self.start(*command, "--cores", str(cores))
        output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    def tables(self, name):
        return json.loads((self.folder / "results" / name / "manifest.json").read_text())["tables"]

    def cached(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/.cache/*/*.zip")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("a project"))
    project.run(*SWEEP)
    return project


def test_a_sweep_ends_in_a_report_and_a_second_call_does_nothing(project):
    results = project.folder / "results" / "mine"
    assert pl.read_parquet(results / "metrics.parquet").height == 8
    assert (results / "figures" / "delivery_by_scenario_nodes.pdf").is_file() and (
        results / "report.html"
    ).is_file()
    assert "Nothing to be done" in project.run(*SWEEP)


def test_results_without_snakemakes_records_pass_only_for_what_they_are(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "Nothing to be done" in project.run(*SWEEP, "--dry-run")
    assert "simulating" in project.run(*SWEEP[:-1], f"{SWEEP[-1]} seed=3", "--dry-run")
    shutil.rmtree(project.folder / "results" / "mine" / "figures")
    assert "simulating" not in project.run(*SWEEP)
    assert (project.folder / "results" / "mine" / "figures").is_dir()


def test_a_sweep_does_not_replace_a_users_files(project):
    (project.folder / "results" / "own" / "figures").mkdir(parents=True)
    assert "no sweep made this" in project.run("dcep", "sweep", "own", status=1)


@pytest.mark.parametrize(("source", "simulates"), [("analysis/panels.py", False), ("cep/buffer.py", True)])
def test_only_an_edit_to_the_simulator_simulates_again(project, source, simulates):
    path = project.folder / "dcep" / source
    original = path.read_text(encoding="utf-8")
    path.write_text(original + "# edited\n", encoding="utf-8")
    planned = project.run(*SWEEP, "--dry-run")
    path.write_text(original, encoding="utf-8")
    assert "drawing the figures" in planned and ("simulating" in planned) == simulates


def test_a_killed_sweep_resumes_on_one_core_to_the_same_rows(project):
    shutil.rmtree(project.folder / "results" / ".cache")
    command = ["dcep", "sweep", "killed", *OVERRIDES.split()]
    process = project.start(*command, "--cores", "1", start_new_session=True)
    while len(project.cached()) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = project.cached()
    assert not (project.folder / "results" / "killed" / "manifest.json").exists()
    project.run(*command, cores=1)
    assert finished.items() <= project.cached().items()
    assert project.tables("killed") == project.tables("mine")


def test_a_small_version_of_the_placement_study(project):
    narrowed = [
        "study=distributed_placement",
        "seed=1,2",
        "query=hs_lc",
        "scenario.nodes=30",
        "scenario.speed=0.25",
    ]
    project.run("dcep", "sweep", "small", *narrowed)
    claims = pl.read_csv(project.folder / "results" / "small" / "claims.csv")
    assert claims.columns[:6] == ["claim", "published", "measured", "low", "high", "verdict"]
    assert claims.height == 4 and claims["verdict"].null_count() == 0
    report = (project.folder / "results" / "small" / "report.html").read_text(encoding="utf-8")
    assert " ".join(narrowed[1:]) in report and "36 of the study&#39;s 40 claims have no runs" in report


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (["name=bad", "overrides=seed=1,2 scenario.speed=1,-1"], "error: scenario.speed: expected"),
        (["name=bad", "seed=3"], "error: --config: unknown key 'seed'"),
        (["overrides=seed=3"], "need a name"),
        (["name=1.10"], "start it with a letter"),
    ],
)
def test_bad_input_stops_before_any_job(project, config, message):
    output = project.run("snakemake", "--config", *config, status=1)
    assert message in output and "Traceback" not in output and len(output.splitlines()) < 6
    assert not (project.folder / "results" / "bad").exists()


def test_a_bad_study_file_stops_only_itself(project):
    path = project.folder / "config" / "study" / "broken.yaml"
    path.write_text("title: Broken\noverrides: [seed=1\n")
    output = project.run("snakemake", "broken", status=1)
    project.run(*SWEEP, "--dry-run")
    path.unlink()
    assert "broken.yaml:3: " in output and "Traceback" not in output


def test_an_experiment(project):
    command = ["dcep", "sweep", "check", "study=ns3_validation", "cases=[wide15]", "seeds=2"]
    project.run(*command)
    assert set(pl.read_csv(project.folder / "results" / "check" / "claims.csv")["verdict"]) == {"reproduced"}
    assert "Nothing to be done" in project.run(*command)

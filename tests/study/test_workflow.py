"""Tiny studies through the real Snakemake workflow, in a copy of the project that the tests may edit."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import polars as pl
import pytest

from dcep.locations import ROOT
from dcep.study.project import create_project
from dcep.study.workflow import Studies

pytestmark = pytest.mark.slow

OVERRIDES = "query=ls_hc placement=centralized,heuristic seed=1,2 workload.rounds=5"
SWEEP = ["snakemake", "--config", "name=mine", f"overrides={OVERRIDES}"]
MORE = SWEEP[-1].replace("seed=1,2", "seed=1,2,3")
QUICK = "network=ideal workload.rounds=5"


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
        process = self.start(*command, *["--cores", str(cores)] * bool(cores))
        output, _ = process.communicate()
        assert process.returncode == status, output
        return output

    def archive(self, name, overrides, **options):
        """Without the figures, which take longest."""
        config = ["--config", f"name={name}", f"overrides={overrides}"]
        return self.run("snakemake", f"results/{name}/manifest.json", *config, **options)

    def tables(self, name):
        return json.loads((self.folder / "results" / name / "manifest.json").read_text())["tables"]

    def cached(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.glob("results/.cache/*/*.zip")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("""a "pro'ject" $(x) <b>"""))
    project.first_output = project.run(*SWEEP)
    return project


def test_a_sweep_ends_in_a_report_and_a_second_call_does_nothing(project):
    results = project.folder / "results" / "mine"
    assert pl.read_parquet(results / "metrics.parquet").height == 4
    assert list(results.glob("figures/*.pdf")) and (results / "report.html").is_file()
    for output in project.first_output, (again := project.run(*SWEEP)):
        *_, heading, row, _, path = output.splitlines()
        assert (
            heading.startswith("best") and "heuristic" in row and path == "Report: results/mine/report.html"
        )
    assert "Nothing to be done" in again and "mine: simulating" in project.first_output
    logs = "".join(path.read_text() for path in project.folder.glob(".snakemake/log/*"))
    assert "Finished jobid" in logs and "jobid" not in project.first_output


def test_one_file_of_a_changed_sweep_is_out_of_date_too(project):
    planned = project.run("snakemake", "results/mine/report.html", "--dry-run", *SWEEP[1:-1], MORE)
    assert "6 runs, 2 of them new" in planned and "simulating" in planned


def test_results_without_snakemakes_records_pass_only_for_what_they_are(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert "simulating" in project.run(*SWEEP[:-1], MORE, "--dry-run")
    report = project.folder / "results" / "mine" / "report.html"
    report.unlink()
    output = project.run(*SWEEP)
    assert report.is_file() and "simulating" not in output and "writing the archive" not in output


def test_a_sweep_does_not_replace_a_users_files(project):
    (project.folder / "results" / "own" / "figures").mkdir(parents=True)
    assert "no sweep made this" in project.run("dcep", "sweep", "own", status=1)


@pytest.mark.parametrize(("source", "simulates"), [("analysis/report.py", False), ("cep/buffer.py", True)])
def test_only_an_edit_to_the_simulator_simulates_again(project, source, simulates):
    path = project.folder / "dcep" / source
    original = path.read_text(encoding="utf-8")
    path.write_text(original + "# edited\n", encoding="utf-8")
    planned = project.run(*SWEEP, "--dry-run")
    path.write_text(original, encoding="utf-8")
    assert "writing the report" in planned and ("simulating" in planned) == simulates


def test_a_killed_sweep_resumes_on_one_core_to_the_same_rows(project):
    """benchmarks/killed_sweep.py kills one many times, at random."""
    for path in project.cached():
        path.unlink()
    process = project.start(
        "dcep", "sweep", "killed", *OVERRIDES.split(), "--cores", "1", start_new_session=True
    )
    while not project.cached():
        assert process.poll() is None
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = project.cached()
    assert not (project.folder / "results" / "killed" / "manifest.json").exists()
    project.archive("killed", OVERRIDES, cores=1)
    assert finished.items() <= project.cached().items()
    assert project.tables("killed") == project.tables("mine")


def test_two_sweeps_at_once_share_a_cache_but_not_a_name(project):
    overrides = f"overrides={QUICK} seed=range(6)"
    first, second = (
        project.start(
            "snakemake", f"results/{name}/manifest.json", "-c1", "--config", f"name={name}", overrides
        )
        for name in ("first", "second")
    )
    next(line for line in first.stdout if "6 runs" in line)
    first.send_signal(signal.SIGSTOP)
    try:
        assert "another sweep is writing here" in project.archive("first", "seed=1", status=1)
        assert "a sweep is using it" in project.run("dcep", "prune", cores=None, status=1)
    finally:
        first.send_signal(signal.SIGCONT)
    for process in first, second:
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert project.tables("first") == project.tables("second")


FAULTS = """
import os
from dcep.errors import InputError
_simulate = simulate
def simulate(config, write, shared):
    if os.path.exists("mended"):
        return _simulate(config, write, shared)
    with open("tried", "a") as file:
        print(config.seed, file=file)
    if config.seed == 2:
        raise InputError("too many matches")
    if config.seed == 3:
        os.kill(os.getpid(), 9)
    if config.seed == 4:
        return 1 / 0
    if config.seed == 6:
        raise OSError(28, "No space left on device")
    _simulate(config, write, shared)
"""


@pytest.fixture
def faulty(project):
    path = project.folder / "dcep" / "sim" / "run.py"
    original = path.read_text(encoding="utf-8")
    path.write_text(original + FAULTS, encoding="utf-8")
    yield project
    path.write_text(original, encoding="utf-8")
    for name in "mended", "tried":
        (project.folder / name).unlink(missing_ok=True)


def tried(project):
    """The seeds since the last call."""
    path = project.folder / "tried"
    seeds = sorted(map(int, path.read_text().split()))
    path.write_text("")
    return seeds


def test_failed_runs_are_listed_beside_the_others_and_tried_again(faulty):
    folder = faulty.folder / "results" / "faulty"
    shutil.copytree(folder.with_name("mine"), folder)
    overrides = f"{QUICK} 'query.text=A[value > 1] & B' seed=range(1,6)"
    output = faulty.run("dcep", "sweep", "faulty", *shlex.split(overrides), cores=1, status=1)
    assert "3 of 5 runs of faulty failed" in output and "Traceback" not in output
    assert "ZeroDivisionError" in output and "was killed" in output
    assert pl.read_parquet(folder / "runs.parquet")["seed"].to_list() == [1, 5]
    failed = pl.read_parquet(folder / "failures.parquet")
    assert failed["seed"].to_list() == [2, 3, 4] and "Traceback" in (folder / "failures.txt").read_text()
    report = (folder / "report.html").read_text(encoding="utf-8")
    assert "3 of 5 runs failed" in report and all(error in report for error in failed["error"])
    assert "and 3 failed" in (folder.parent / "index.html").read_text(encoding="utf-8")
    assert tried(faulty) == [1, 2, 3, 4, 5]

    assert faulty.run(*shlex.split(failed["command"][0]), cores=None, status=1) == "error: too many matches\n"

    (faulty.folder / "mended").touch()
    assert "5 runs, 3 of them new" in faulty.archive("faulty", overrides, cores=1)
    assert faulty.tables("faulty")["runs"]["rows"] == 5 and not list(folder.glob("failures.*"))
    assert "Nothing to be done" in faulty.archive("faulty", overrides)


def test_no_earlier_archive_passes_for_a_sweep_whose_runs_all_failed(faulty):
    folder = faulty.folder / "results" / "hopeless"
    shutil.copytree(folder.with_name("mine"), folder)
    output = faulty.run("dcep", "sweep", "hopeless", "network=ideal", "seed=2", status=1)
    assert "every run has failed" in output
    assert [path.name for path in folder.glob("[!.]*")] == ["failures.txt"]


def test_seeds_are_added_past_a_failed_run_and_counted_anew_with_it(faulty):
    rule = "until.metric=overhead_messages until.half_width=1e-9 until.max_seeds=7"
    overrides = f"{QUICK} seed=2,21,22,23,24 {rule}"
    assert "1 of 7 runs of past failed" in faulty.archive("past", overrides, cores=1, status=1)
    assert faulty.tables("past")["runs"]["rows"] == 6 and tried(faulty).count(2) == 1
    (faulty.folder / "mended").touch()
    faulty.archive("past", overrides, cores=1)
    assert max(faulty.folder.glob(".snakemake/log/*")).read_text().count("measuring the intervals") == 2
    folder = faulty.folder / "results" / "past"
    assert pl.read_parquet(folder / "runs.parquet")["seed"].to_list() == [2, *range(21, 27)]
    assert "until.max_seeds stopped the sweep at 7 seeds" in (folder / "manifest.json").read_text()


def test_a_full_disk_is_no_runs_fault(faulty):
    output = faulty.archive("full", "network=ideal seed=6", status=1)
    assert output.endswith("error: results/.cache: No space left on device\n")
    assert "Traceback" not in output and "dcep run" not in output


def test_bad_input_stops_before_any_job(project):
    output = project.run(
        "snakemake", "--config", "name=bad", "overrides=seed=1,2 scenario.speed=1,-1", status=1
    )
    assert "error: scenario.speed: expected" in output and len(output.splitlines()) < 6
    assert not (project.folder / "results" / "bad").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"name": "bad", "seed": 3}, "error: --config: unknown key 'seed'"),
        ({"overrides": "seed=3"}, "need a name"),
        ({"name": 1.1}, "start it with a letter"),
    ],
)
def test_a_bad_config_of_snakemake_is_named(capsys, config, message):
    with pytest.raises(SystemExit):
        Studies(SimpleNamespace(config=config, is_main_process=True, config_settings=SimpleNamespace()))
    assert message in capsys.readouterr().err


def test_a_bad_study_file_stops_only_itself(project):
    path = project.folder / "config" / "study" / "broken.yaml"
    path.write_text("title: Broken\noverrides: [seed=1\n")
    output = project.run("snakemake", "broken", status=1)
    odd = shutil.copy(path, path.with_name("my study.yaml"))
    assert "my study.yaml is no target" in project.run(*SWEEP, "--dry-run")
    path.unlink()
    odd.unlink()
    assert "broken.yaml:3: " in output and "Traceback" not in output


def test_an_experiment_in_a_new_project_whose_scripts_hide_no_module(tmp_path):
    create_project(tmp_path)
    (tmp_path / "random.py").write_text("raise SystemExit('hidden')")
    command = ["dcep", "sweep", "own", "study=ns3_validation", "cases=[wide15]", "seeds=2"]
    for expected in "own: measuring", "Nothing to be done":
        done = subprocess.run([sys.executable, "-Pm", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0 and expected in done.stderr, done.stderr
        assert "reproduced" in done.stdout and done.stdout.endswith("Report: results/own/report.html\n")
    assert set(pl.read_csv(tmp_path / "results" / "own" / "claims.csv")["verdict"]) == {
        "reproduced",
        "inconclusive",
    }

"""The bar, and the last lines of a workflow whose jobs fail. test_workflow.py has whole sweeps."""

import io
import subprocess
import sys
from functools import reduce

import pytest

from dcep.locations import SNAKEFILE
from dcep.study.progress import Bar, State, Tally, work_left_s


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(file, monkeypatch):
    """Of 100 runs that take two seconds each, after a minute of compiling. Each state is told twice."""
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setenv("TERM", "xterm")
    bar = Bar(file)
    bar.show(State("compiling", 0))
    now[0] += 60
    for done in range(101):
        for _ in range(2):
            bar.show(State("mine: simulating", done / 100, f"{done} of 100 runs", 2 * (100 - done)))
        if done == 50:
            bar.say("warning: halfway")
        now[0] += 2
    bar.show(State("mine: writing", 100 / 105))
    bar.close()
    return file.getvalue()


def on_screen(text):
    """As a notebook shows it: a carriage return goes back, and nothing erases."""
    overwritten = (
        reduce(lambda old, new: new + old[len(new) :], line.split("\r")) for line in text.split("\n")
    )
    return [line.rstrip() for line in overwritten]


def test_a_file_gets_a_plain_line_for_each_tenth(monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    lines = shown(io.StringIO(), monkeypatch).splitlines()
    assert len(lines) == 13 and lines[5] == "mine: simulating, 40 of 100 runs, about 0:02:00 left"


@pytest.mark.parametrize("in_notebook", [False, True])
def test_a_screen_gets_one_line_that_is_redrawn_and_leaves_nothing(monkeypatch, in_notebook):
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", None)
    text = shown(io.StringIO() if in_notebook else Terminal(), monkeypatch)
    assert text.count("\r[########............] mine: simulating, 40 of 100 runs, about 0:02:00 left") == 1
    assert on_screen(text) == ["warning: halfway", ""] and "\x1b" not in text


def test_the_time_left_follows_each_studys_own_pace():
    quick, slow, waiting = Tally(1000, 3000, 100), Tally(100, 200, 450), Tally(0, 40, 0)
    assert work_left_s([quick, slow, waiting], 0) == pytest.approx(2000 * 0.1 + 100 * 4.5 + 40 * 0.5)
    assert work_left_s([quick], afterwards=0.1) == pytest.approx(230)


def test_starting_up_foretells_no_time():
    assert work_left_s([Tally(2, 20_000, 5)], 0) is None and work_left_s([], 0) is None
    assert work_left_s([Tally(1000, 1000, 100), Tally(2, 1002, 0.2 + 5)], 0) < 110


SCHEDULED = """
include: {snakefile!r}
onstart:
    ranked = sorted((-job.priority, job.rule.name, *job.wildcards[:1]) for job in workflow.dag.jobs)
    print(workflow.scheduler.job_rate_limiter, *dict.fromkeys(":".join(job[1:]) for job in ranked))
    raise SystemExit
"""


@pytest.mark.slow
def test_long_jobs_go_first_and_no_rate_limit_keeps_the_scheduler_awake(tmp_path):
    (tmp_path / "Snakefile").write_text(SCHEDULED.format(snakefile=str(SNAKEFILE)))
    (folder := tmp_path / "config" / "study").mkdir(parents=True)
    for name, seeds in ("few", "1"), ("more", "1,2"):
        (folder / f"{name}.yaml").write_text(f"title: T\nsweeps: {{all: {{overrides: ['seed={seeds}']}}}}")
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "few", "more", "scalability"]
    limiter, *jobs = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout.split()
    expected = ["measure:scalability", "simulate:more", "simulate:few", "analyse:more", "analyse:few"]
    assert limiter == "None" and [job for job in jobs if job in expected] == expected


RULES = """
include: {snakefile!r}
rule killed:
    output: "a"
    message: "thinking"
    shell: "kill -9 $$"
rule broken:
    output: "b"
    shell: "echo said >&2; exit 3"
"""


@pytest.mark.slow
def test_the_last_lines_say_how_each_job_ended(tmp_path):
    (tmp_path / "Snakefile").write_text(RULES.format(snakefile=str(SNAKEFILE)))
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--keep-going", "a", "b"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    *before, log, one, other = done.stderr.splitlines()
    assert done.returncode == 1 and "said" in before and not any("rule" in line for line in before)
    assert "said" in (tmp_path / log.removeprefix("Snakemake's log: ")).read_text()
    assert {one, other} == {
        "error: thinking: its process was killed, perhaps for want of memory",
        "error: broken: its process ended with status 3",
    }

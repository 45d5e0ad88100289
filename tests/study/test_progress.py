"""The bar, and the last lines of a workflow whose jobs fail. test_workflow.py has whole sweeps."""

import io
import subprocess
import sys
from functools import reduce

import pytest

from dcep.locations import SNAKEFILE
from dcep.study.progress import Bar, State


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(file, monkeypatch):
    """Of 100 runs that take two seconds each, after a minute of compiling. Each state is told twice."""
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setenv("TERM", "xterm")
    bar = Bar(file)
    bar.show(State("compiling", 0, 100, 0, 100))
    now[0] += 60
    for done in range(101):
        for _ in range(2):
            bar.show(State("mine: simulating", done, 100, done, 100))
        if done == 50:
            bar.say("warning: halfway")
        now[0] += 2
    bar.show(State("mine: writing", 100, 100, 100, 105))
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

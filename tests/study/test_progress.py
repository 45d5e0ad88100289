"""The bar, and the last lines of a workflow whose jobs fail. test_workflow.py has whole sweeps."""

import io
import subprocess
import sys

import pytest

from dcep.locations import SNAKEFILE
from dcep.study.progress import Bar, State


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(file, monkeypatch):
    """Of 100 runs that take two seconds each."""
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    monkeypatch.setattr("rich.console.monotonic", lambda: now[0])
    monkeypatch.setenv("TERM", "xterm")
    bar = Bar(file)
    for done in range(101):
        now[0] += 2
        bar.show(State("[b]mine: simulating", done, 100, done, 100))
    bar.close()
    return file.getvalue()


def test_a_file_gets_a_plain_line_for_each_tenth(monkeypatch):
    lines = shown(io.StringIO(), monkeypatch).splitlines()
    assert len(lines) == 10 and lines[4] == "[b]mine: simulating, 40 of 100 runs, about 0:02:00 left"


@pytest.mark.slow
def test_a_terminal_gets_one_line_that_is_redrawn(monkeypatch):
    frames = shown(Terminal(), monkeypatch).split("\r")
    (frame,) = (frame for frame in frames if " 40 of 100 runs" in frame)
    assert "[b]mine" in frame and "0:02:00" in frame and "".join(frames).count("\n") <= 1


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

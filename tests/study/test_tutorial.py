"""docs/own_policy.md and the tutorial notebook, done as a reader would."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import polars as pl
import pytest
from nbclient import NotebookClient

from dcep.locations import ROOT
from dcep.study.project import create_project

pytestmark = pytest.mark.slow

BLOCKS = re.findall(
    r"^```(sh|python|yaml)\n(.*?)^```", (ROOT / "docs/own_policy.md").read_text(), re.M | re.S
)


def test_the_policy_and_its_yaml_have_under_40_lines():
    assert 0 < sum(text.count("\n") for language, text in BLOCKS if language != "sh") < 40


def test_every_step_works(tmp_path, monkeypatch, dcep):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    printed = {}
    for language, text in BLOCKS:
        if language != "sh":
            Path(text.splitlines()[0].removeprefix("# ")).write_text(text)
            continue
        for program, word, *rest in map(shlex.split, text.splitlines()):
            if program == "cd":
                monkeypatch.chdir(word)
            elif word == "sweep":  # which would replace this process
                subprocess.run([sys.executable, "-m", program, word, *rest, "--cores=1"], check=True)
            else:
                succeeded, printed[word], err = dcep(word, *rest)
                assert succeeded and program == "dcep", err
    assert "conforms: 33 runs notified exactly" in printed["conform"] and "38 runs gave" in printed["conform"]
    assert "overhead_messages" in printed["compare"] and Path("results/duel/report.html").is_file()
    assert pl.read_parquet("results/duel/metrics.parquet")["true_positives"].min() > 0


def test_the_notebook_goes_from_a_trace_to_a_verified_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    create_project(Path())
    notebook = NotebookClient(nbformat.read("tutorial.ipynb", as_version=4)).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "error:" not in printed and "not cached" not in printed  # a failed `!` command stops no notebook
    assert any("<iframe" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert "mean_speed_mps" in printed and "10 pairs of runs" in printed
    assert "plug_ins/placement/calm.py" in printed and printed.count("gives the same rows") == 2
    assert "no mismatch" in printed

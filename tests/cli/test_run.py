import json
import os
import subprocess
import sys

import pytest


def dcep(*arguments, **environment):
    command = [sys.executable, "-m", "dcep", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_same_rows_in_any_process(tmp_path):
    overrides = ["query=hs_hc", "scenario.speed=0.75", "buffer_s=2", "workload.rounds=2"]
    for name in "12":
        done = dcep(
            "run",
            *overrides,
            "--out",
            tmp_path / name,
            "--json",
            PYTHONHASHSEED=name,
            POLARS_MAX_THREADS=name,
        )
        assert json.loads(done.stdout)["expected"] == 2
    first, second = (json.loads((tmp_path / name / "manifest.json").read_text()) for name in "12")
    assert first["tables"] == second["tables"] and first["tables"]["messages"]["rows"] > 1000


def test_a_run_replaces_a_run_but_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for seed in 1, 2:
        assert "delivery_ratio" in dcep("run", "network=ideal", f"seed={seed}", "--out", tmp_path).stdout
    assert (tmp_path / "notes.txt").read_text() == "mine" and not list(tmp_path.glob(".*"))
    (tmp_path / "manifest.json").write_text("another program's")
    assert "choose another --out" in dcep("run", "network=ideal", "--out", tmp_path).stderr
    assert (tmp_path / "manifest.json").read_text() == "another program's"


def test_the_text_leaves_out_what_the_run_had_none_of(tmp_path):
    lines = dcep("run", "network=ideal", "--out", tmp_path).stdout.splitlines()
    shown = dict(line.split() for line in lines)
    assert shown["false_positives"] == "0" and shown["delay_queueing_s"] == "0" and "event_bytes" in shown
    assert not {"migration_bytes", "crashes", "recall", "coverage"} & set(shown)


@pytest.mark.parametrize(
    ("override", "message"), [("seed=1,2", "dcep sweep"), ("query.text=A -> ", "\n  A ->\n      ^")]
)
def test_bad_input_gets_a_short_message_and_no_folder(tmp_path, override, message):
    done = dcep("run", override, "--out", tmp_path / "out")
    assert done.returncode == 1 and done.stdout == "" and not (tmp_path / "out").exists()
    assert message in done.stderr and len(done.stderr.splitlines()) <= 3


def test_help_loads_nothing_heavy():
    code = "import sys, dcep.cli.main; print({'numpy', 'polars', 'pydantic', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

import json
import os
import subprocess
import sys

import pytest

from dcep.archive.reader import Archive
from dcep.kernel import compile_kernel
from tests.support import BRIEF

pytestmark = pytest.mark.slow

QUICK = "network=ideal", BRIEF


def in_a_process(*arguments, **environment):
    command = [sys.executable, "-m", "dcep", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_same_rows_in_any_process(tmp_path):
    overrides = ["query=hs_hc", "scenario.speed=0.75", "buffer_s=2", "workload.rounds=2"]
    for name in "12":
        done = in_a_process(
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


def test_a_run_replaces_a_run_but_nothing_else(tmp_path, dcep):
    (tmp_path / "notes.txt").write_text("mine")
    for seed in 1, 2:
        assert "delivery_ratio" in dcep("run", *QUICK, f"seed={seed}", "--out", tmp_path)[1]
    assert (tmp_path / "notes.txt").read_text() == "mine" and not list(tmp_path.glob(".*"))
    (tmp_path / "manifest.json").write_text("another program's")
    assert "choose another --out" in dcep("run", *QUICK, "--out", tmp_path)[2]
    assert (tmp_path / "manifest.json").read_text() == "another program's"


def test_without_out_it_writes_to_results_run(tmp_path, monkeypatch, dcep):
    monkeypatch.chdir(tmp_path)
    for seed in 1, 2:
        succeeded, _, err = dcep("run", *QUICK, f"seed={seed}")
        assert succeeded and not err
        assert Archive(tmp_path / "results" / "run").summary("runs")["seed"].to_list() == [seed]


@pytest.mark.parametrize(("node", "leaf"), [(12, "E"), (19, "F")])
def test_a_source_that_crashes_for_good_is_named_as_the_silent_input(tmp_path, dcep, node, leaf):
    """The silence spreads to the root, which holds events too."""
    case = "scenario=lm_hd_chain", f"query.text=(D & {leaf}) -> B", "scenario.drain_s=20"
    crash = f"faults.scripted=[{{kind:crash,node:{node},at_s:3.5}}]"
    succeeded, _, err = dcep("run", *QUICK, *case, crash, "--out", tmp_path)
    assert (
        succeeded
        and f"#2, `#0 & #1`, waits for its input #1, `{leaf}`, which is silent from 93.0 s on" in err
    )


def test_the_text_leaves_out_what_the_run_had_none_of(tmp_path, dcep):
    lines = dcep("run", *QUICK, "--out", tmp_path)[1].splitlines()
    shown = dict(line.split() for line in lines)
    assert shown["false_positives"] == "0" and shown["delay_queueing_s"] == "0" and "event_bytes" in shown
    assert shown["delay_p95_s"] == shown["delay_p99_s"] == "too_few_events"
    assert not {"migration_bytes", "crashes", "recall", "coverage"} & set(shown)


@pytest.mark.parametrize(
    ("override", "message"), [("seed=1,2", "dcep sweep"), ("query.text=A -> ", "\n  A ->\n      ^")]
)
def test_bad_input_gets_a_short_message_and_no_folder(tmp_path, override, message):
    done = in_a_process("run", override, "--out", tmp_path / "out")
    assert done.returncode == 1 and done.stdout == "" and not (tmp_path / "out").exists()
    assert message in done.stderr and len(done.stderr.splitlines()) <= 3


def test_help_loads_nothing_heavy():
    code = "import sys, dcep.cli.main; print({'numpy', 'polars', 'pydantic', 'hydra'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(("placement", "warned"), [("heuristic", True), ("centralized", False)])
def test_a_policy_that_found_no_route_is_named(tmp_path, dcep, placement, warned):
    case = "scenario=hm_ld_ruins", "workload.rounds=1", f"placement={placement}"
    succeeded, _, err = dcep("run", *case, "--out", tmp_path)
    assert succeeded and (f"{placement} found no route in time" in err) == warned


def test_a_run_imports_no_library_that_it_does_not_use(tmp_path):
    compile_kernel()
    lines = in_a_process("run", "--out", tmp_path, PYTHONPROFILEIMPORTTIME="1").stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "numba" in imported and (tmp_path / "manifest.json").exists()
    assert imported.isdisjoint({"pandas", "scipy.linalg", "scipy.stats", "matplotlib", "snakemake", "rich"})

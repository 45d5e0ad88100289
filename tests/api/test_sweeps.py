"""The tutorial's notebook runs a whole sweep. Here are the words that it gets, its ends, and its results."""

import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from dcep import InputError, Policy, Sweep, host, read, run, sweep
from dcep.analysis.spec import Study
from dcep.api.parts import Passed
from dcep.api.values import sweep_words
from dcep.locations import CACHE, RESULTS
from dcep.study.assemble import assemble
from dcep.study.batches import Failure
from dcep.study.launch import run_snakemake
from dcep.study.plan import plan_study

BRIEF = {"network": "ideal", "workload.rounds": 2, "scenario.drain_s": 1}


class OnNode(Policy):
    node: int = 3

    def place(self, operators, view):
        return {each.id: host(view.source(each.stream) if each.stream else self.node) for each in operators}


def planned(overrides):
    words = sweep_words(overrides, passed := Passed())
    with passed.offered():
        return plan_study(Study(title="mine"), words)


def test_a_dict_gives_the_words_of_the_command():
    overrides = {
        "seed": range(1, 11),
        "scenario": {"nodes": np.array([25, 35]), "width_m": (500, 700), "sources": [["a", "b"]]},
        "zip": ["scenario.nodes", "scenario.width_m"],
        "exclude": {"seed": [1, 2]},
        "until": {"metric": "delivery_ratio"},
    }
    assert sweep_words(overrides, Passed()) == [
        *("seed=range(1,11,1)", "scenario.nodes=25,35", "scenario.width_m=500,700", "scenario.sources=[a,b]"),
        *("exclude={seed:[1,2]}", "until.metric=delivery_ratio", "zip=[scenario.nodes,scenario.width_m]"),
    ]


def test_each_instance_keeps_its_own_settings():
    options = [OnNode(node=7), "heuristic", OnNode, OnNode(node=8)]
    plan = planned({"placement": options, "seed": [1, 2, 3, 4], "zip": ["placement", "seed"]})
    assert list(zip(*map(plan.columns.get, ("placement", "placement.node", "seed")), strict=True)) == [
        *(("on_node", 7, 1), ("heuristic", None, 2), ("on_node", 3, 3), ("on_node", 8, 4))
    ]
    assert planned({"placement": options, "seed": [1, 2]}).columns["placement.node"][::2] == [7, None, 3, 8]


@pytest.mark.slow
def test_the_workflow_gets_the_class_and_its_error_is_the_commands():
    with pytest.raises(InputError, match=r"^placement\.nod: unknown key; did you mean node\? \(.*\)$"):
        sweep("mine", {"placement": OnNode, "placement.nod": 1})


@pytest.mark.slow
def test_a_sweep_gives_its_runs_until_another_replaces_it(project, monkeypatch):
    plan = planned(BRIEF | {"placement": [OnNode(node=7), "heuristic"], "seed": [1, 2]})
    with Passed([OnNode]).offered():
        assemble(plan, CACHE, RESULTS / "mine", {plan.runs[3].id: Failure("<b>no</b>")})
    mine, alone = Sweep("mine", plan), run(BRIEF | {"placement": OnNode(node=7), "seed": 2})
    assert alone.cached
    shutil.rmtree(CACHE)
    monkeypatch.chdir(project.parent)
    found = mine.result(placement=OnNode(node=7), seed=2)
    assert (found.digest, found.metrics) == (alone.digest, alone.metrics)
    assert mine.result(alone.run_id[:6]).run_id == alone.run_id
    assert read(mine).collect().height == len(mine.run_ids) == 3
    assert "Failed: &lt;b&gt;no" in mine._repr_html_()
    with pytest.raises(InputError, match="found 2; they differ in placement"):
        mine.result(seed=1)
    with pytest.raises(InputError, match="<b>no</b>"):
        mine.result(placement="heuristic", seed=2)
    assemble(planned(BRIEF), Path("cache"), mine.path)
    with pytest.raises(InputError, match="a later sweep has replaced this one"):
        read(mine)


_STUBBORN = """rule:
    shell: "trap '' INT TERM; exec 3>alive; echo started; sleep 60"
"""


@pytest.mark.slow
@pytest.mark.parametrize("killed", [False, True])
def test_no_job_outlives_an_interrupted_or_killed_caller(killed, monkeypatch):
    def hear(line):
        if line == "started\n":
            threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

    Path("Snakefile").write_text(_STUBBORN)
    os.mkfifo("alive")  # which ends once no process holds it
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    if killed:
        code = "from dcep.study.launch import *; run_snakemake(['-c1'], lambda line: print(line, end=''))"
        with subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE) as caller:
            assert b"started\n" in iter(caller.stdout.readline, b"")
            caller.send_signal(signal.SIGKILL)
    else:
        monkeypatch.setattr("dcep.study.launch._GRACE_S", 0.1)
        signal.siginterrupt(signal.SIGINT, False)  # as polars leaves it
        started = time.monotonic()
        with pytest.raises(KeyboardInterrupt):
            run_snakemake(["-c1"], hear)
        assert time.monotonic() - started < 59  # so the job did not just end
    assert select.select([alive], [], [], 20)[0]
    os.close(alive)

"""Contests on the static chain, where the heuristic sends less than the others."""

import json
from pathlib import Path

import polars as pl
import pytest
import yaml

from dcep.analysis.spec import CLASS, CONTESTANT, WORKLOAD, Tuning
from dcep.archive.reader import Archive
from dcep.core.settings import validated
from dcep.errors import InputError
from dcep.scenario.mobility.trace import Trace
from dcep.study import batches, direct, joining, standing_rows
from dcep.study.busy_span import busy_span
from dcep.study.definition import Request, load_study
from dcep.study.grid import Grid
from dcep.study.options import options
from dcep.study.plan import plan_study
from dcep.study.tuning import Trial, best_of, search

STUDY = {
    "title": "Small",
    "overhead": "overhead_bytes",
    "overrides": ["network=ideal", "log.level=metrics", "seed=1,2"],
    "sweeps": {"chain": {"overrides": ["scenario=lm_hd_chain"]}, "ideas": {"overrides": ["seed=1"]}},
    "benchmark": {
        "sweeps": ["chain"],
        "workloads": {"low": ["query=ls_lc", "workload.rounds=3"]},
        "contestants": {"centralized": {}, "mine": {"family": "ours", "placement": "heuristic"}},
        "tuning": {"marker_intervals_s": [5]},
        "ablation": {"sweep": "ideas", "without": {"rest": ["adaptation=periodic"]}},
    },
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its runs are simulated in this process, and listed."""
    simulated = []

    def simulate_each(runs, cache):
        for run in runs:
            simulated.append(json.loads(run.config))
            yield run, next(batches.attempt_each([run], cache))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(direct, "simulate_each", simulate_each)
    monkeypatch.setattr(direct, "compile_kernel", lambda *parts: None)
    monkeypatch.setattr(direct, "make_batches", lambda runs, _: [runs])
    for name in "write_figures", "write_report", "claim_results":
        monkeypatch.setattr(joining, name, lambda _: None)
    Path("config/study").mkdir(parents=True)
    Path("config/study/small.yaml").write_text(yaml.safe_dump(STUDY))
    return simulated


def planned(study, *overrides):
    return plan_study(load_study(Request("test", study, overrides)), overrides)


def store_results():
    joining._evaluate(load_study(Request("small", "small")), Grid(), Path("results/small"), 1)


def test_the_benchmark_enters_every_policy_that_needs_no_infrastructure():
    rules = load_study(Request("test", "policy_benchmark")).contest
    entered = {each.placement or name for name, each in rules.contestants.items()}
    left_out = {"automatic", "automatic_paper", "cloud", "edge", "roadside", "vehicles"}
    assert set(options("placement")) - entered == left_out
    assert len(rules.sweeps) == len(rules.workloads) == 8


@pytest.mark.slow
def test_placements_choose_contestants_and_bring_guests():
    some = "placement=heuristic,edge", "placement.node_class=null", "benchmark.workload=heavy", "seed=1"
    runs = pl.DataFrame(planned("policy_benchmark", *some, "benchmark.class=static").columns, strict=False)
    assert runs.select(CLASS, WORKLOAD, CONTESTANT, "placement").rows() == [
        ("static", "heavy", name, name) for name in ("heuristic", "edge")
    ]


@pytest.mark.parametrize(
    ("overrides", "said"),
    [
        (["benchmark.workload=lo"], "benchmark.workload: there is no 'lo'"),
        (["benchmark.contestant=mine", "adaptation=periodic"], "mine and mine without rest come to the same"),
    ],
)
def test_what_would_mislabel_runs_is_refused(project, overrides, said):
    with pytest.raises(InputError, match=said):
        planned("small", *overrides)


def test_the_search_finds_the_longest_interval_that_keeps_the_delay_and_builds_on_it():
    rules = Tuning(marker_intervals_s=[13, 16, 20, 30, 50, 100, 200], tries=[["a=1"], ["b=1"]])
    steps, trials = search(rules, [["own=1"]]), []
    overrides = next(steps)
    with pytest.raises(StopIteration):
        while True:
            keys = dict(word.split("=") for word in overrides)
            interval_s = float(keys.get("middleware.marker_interval_s", 10))
            cost = 10 / interval_s * (0.5 if "a" in keys else 1) * (0.9 if "own" in keys else 1)
            trials.append(Trial(overrides, cost, 0.75 + interval_s / 40, -0.01 * ("a" in keys)))
            overrides = steps.send(trials[-1])
    assert len(trials) == 6
    assert best_of(trials, rules).overrides == ["middleware.marker_interval_s=30", "own=1"]


@pytest.mark.slow
def test_tuning_uses_other_seeds_and_the_study_reads_its_result(project, dcep):
    assert dcep("tune", "--study", "small")[0]
    assert [run["seed"] for run in project] == [201] * 4
    tuned = yaml.safe_load(Path("config/tuning/small.yaml").read_text())
    assert {name: list(own) for name, own in tuned.items()} == {"centralized": ["chain"], "mine": ["all"]}
    Path("config/tuning/small.yaml").write_text("mine: {all: [middleware.marker_interval_s=7]}")
    plan = planned("small")
    assert set(zip(plan.columns[CONTESTANT], plan.columns["middleware.marker_interval_s"], strict=True)) == {
        ("centralized", 1),
        ("mine", 7),
        ("mine without rest", 7),
    }
    assert plan.warnings == ["not tuned, unlike other contestants: centralized; see `dcep tune`"]
    assert "uses the seed 201 too" in dcep("tune", "--study", "small", "seed=200,201")[2]


@pytest.mark.slow
def test_a_guest_runs_alone_and_only_against_rows_that_this_code_gives(project, dcep, monkeypatch):
    command = "benchmark", "producer_consumer", "--study", "small"
    assert "no stored results" in dcep(*command)[2]
    store_results()
    assert dcep("table", "results/small", "--where", "benchmark.contestant=mine")[0]
    project.clear()
    succeeded, out, _ = dcep(*command)
    assert succeeded and {run["placement"]["kind"] for run in project} == {"producer_consumer"}
    assert "  2 of 3  " in out and " mine " in out
    assert dcep("pack", "results/small", "--lean", "--out", "lean")[0]
    assert dcep(*command, "--against", "lean")[1] == out
    assert "lacks 4 runs of these configs" in dcep(*command, "middleware.event_bytes=10")[2]

    monkeypatch.setattr(standing_rows, "made_by_this_simulator", lambda _: False)
    assert "of its runs agree here" in dcep(*command)[2]
    metrics = Archive("results/small").summary("metrics")
    metrics.with_columns(pl.col("overhead_bytes") + 1).write_parquet("results/small/metrics.parquet")
    assert "which gave other results" in dcep(*command)[2]


def star(path, start_s):
    """Seven nodes meet node 0 for a quarter of an hour. Before that, two others are together for longer."""
    lines = [f"0 {node} {start_s} {start_s + 900 - node}" for node in range(1, 8)]
    path.write_text("\n".join(["8 9 0 3000", *lines, "8 9 9000 9001"]) + "\n")
    return str(path)


def test_the_span_is_the_busiest_in_which_sources_can_answer(tmp_path):
    span = busy_span(validated(Trace, {"trace": star(tmp_path / "t.txt", 4500), "format": "haggle"}))
    own = span.overrides()
    assert (span.start_s, span.length_s, own["scenario.sink"]) == (4500, 450, "0")
    assert list(own["scenario.sources"].values()) == list("123456") and "network" not in own
    (tmp_path / "brief.txt").write_text("0 1 0 2\n1 2 5000 5002\n")
    with pytest.raises(InputError, match="no node can hear from another"):
        busy_span(validated(Trace, {"trace": str(tmp_path / "brief.txt"), "format": "haggle"}))


@pytest.mark.slow
def test_a_contest_runs_on_a_users_trace(project, dcep, tmp_path):
    trace = star(tmp_path / "t.txt", 4500)
    assert dcep("benchmark", "--study", "small", "--trace", trace, "--untuned", "scenario.format=haggle")[0]
    assert Archive("results/benchmark-t").summary("metrics")["delivery_ratio"].to_list() == [1] * 4


def test_events_are_delivered_on_the_public_traces(project, public_traces):
    some = ["benchmark.contestant=producer_consumer", "seed=1"]
    for file in "sociopatterns/tij_InVS.dat", "csv/route14_outbound.csv":
        results = joining.join("t", "policy_benchmark", None, some, 1, str(public_traces / file), tuned=False)
        assert results.runs()["delivery_ratio"].to_list() == [1] * 8

"""`dcep plot` and `dcep.plot`, against what follows from the logs by other ways."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

import dcep as package
from dcep.errors import InputError
from tests.analysis.drawing.labels import faults
from tests.analysis.studies import analyse
from tests.archives import build

pytestmark = pytest.mark.slow

RELEASE_1 = Path(__file__).parents[1] / "archive" / "release_1" / "sweep.zip"
REFERENCES = Path(__file__).parents[2] / "results" / "reference"
MINE = {
    "y": ["delay", "overhead_bytes"],
    "kind": "time",
    "where": {"seed": [1, 2]},
    "labels": {"delay": "D, s"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    overrides = [
        *("network=ideal", "scenario.speed=2", "query=ls_lc_far", "workload.rounds=40", "seed=1,2"),
        *(
            "placement=topology_tree",
            "adaptation=periodic",
            "adaptation.period_s=10",
            "faults.crash_every_s=400",
        ),
    ]
    sweeps = {"sweep": {"figures": {"mine": MINE}}}
    return analyse(build(tmp_path_factory.mktemp("plot") / "study", *overrides, small=False, sweeps=sweeps))


def test_a_cdf_of_delays_pools_the_events_of_all_seeds():
    figure = package.plot(RELEASE_1, y="delay", kind="cdf", hue="placement")
    told, due = (package.read(RELEASE_1, name).collect() for name in ("notifications", "expected"))
    first = told.group_by(event := ["run_id", "query_id", "expected_id"]).agg(pl.min("time_ns"))
    for (placement,), own in due.join(first, on=event).group_by("placement"):
        delays_s, curve = (
            (own["time_ns"] - own["end_ns"]).to_numpy() / 1e9,
            figure.data.filter(placement=placement),
        )
        assert curve["value"].to_list() == pytest.approx(np.unique(delays_s))
        assert curve["share"].to_list() == [np.mean(delays_s <= value + 1e-12) for value in curve["value"]]
        assert curve["share_of_expected"][-1] == own.height / due.filter(placement=placement).height
    assert isinstance(figure, Figure) and faults(figure) == []


def test_a_time_series_adds_up_to_the_runs_totals_and_marks_what_happened(folder):
    figure = package.plot(folder, ["overhead_bytes", "throughput"], kind="time")
    data, runs = figure.data, package.read(folder).collect()
    width_s = 2 * data["time_s"][0]
    for metric, total in ("overhead_bytes", "overhead_bytes"), ("throughput_hz", "true_positives"):
        assert data.filter(metric=metric)["mean"].sum() * width_s == pytest.approx(runs[total].mean())
    for moment, total in ("migration", "migrations"), ("fault", "crashes"):
        assert data.filter(moment=moment).height == runs[total].sum() > 0
    assert {"Migration", "Fault"} <= {text.get_text() for text in figure.legends[0].get_texts()}


def test_the_nodes_loads_add_up_to_the_runs(folder):
    loads = package.plot(folder, "load").data
    assert loads["node"].to_list() == list(range(30))
    assert loads["mean"].sum() == pytest.approx(package.read(folder).collect()["air_bytes"].mean())


def test_the_command_repeats_a_studys_figure(folder, dcep, tmp_path):
    (options,) = (each["options"] for each in json.loads((folder / "figures/captions.json").read_text())[:1])
    dcep("plot", folder, *options, "--out", tmp_path / "again.svg")
    assert (tmp_path / "again.csv").read_text() == (folder / "figures" / "mine.csv").read_text()
    assert "D, s" in (tmp_path / "again.svg").read_text()


def test_it_replaces_no_file_of_other_data(tmp_path):
    (tmp_path / "trace.csv").write_text("time,node\n")
    with pytest.raises(InputError, match="is no figure's data"):
        package.plot(RELEASE_1, "delay", out=tmp_path / "trace.pdf")
    assert [path.name for path in tmp_path.iterdir()] == ["trace.csv"]


def test_a_summary_has_no_single_events():
    with pytest.raises(InputError, match="without its log"):
        package.plot(REFERENCES / "routing_benchmark", kind="cdf")


def test_it_does_not_load_the_simulator():
    code = "import sys, dcep.cli.main, dcep.study.plotting; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {"dcep.sim", "numba", "seaborn", "hydra", "snakemake"}.isdisjoint(loaded.split())


def test_a_time_series_of_proximity_events_has_those_that_were_due(tmp_path):
    short = "scenario=layout_d", "scenario.nodes=61", "proximity.radius_m=700", "proximity.duration_s=20"
    folder = build(tmp_path / "study", *short, "network=ideal", small=False)
    data = package.plot(folder, ["throughput", "delivery"], kind="time").data.drop_nulls("mean")
    (run,), width_s = package.read(folder).collect().to_dicts(), 2 * data["time_s"][0]
    assert data.filter(metric="throughput_hz")["mean"].sum() * width_s == pytest.approx(run["true_positives"])
    due = package.read(folder, "due").join(package.read(folder, "publications"), on="publication_id")
    counts = due.group_by(bin=pl.col("time_ns") // round(width_s * 1e9)).len().sort("bin").collect()["len"]
    assert 0 < run["delivery_ratio"] < 1
    assert data.filter(metric="delivery_ratio")["mean"].dot(counts) == pytest.approx(run["true_positives"])


def test_losses_are_shown_for_each_point_and_add_up_to_what_it_missed(tmp_path):
    crashes = "network=ideal", "workload.rounds=20", "faults.crash_every_s=20,10000", "seed=1,2"
    folder = build(
        tmp_path / "study", *crashes, "faults.crashing=all_but_sink", small=False
    )  # which has no losses.csv
    figure, key = package.plot(folder, kind="losses", preset="acm"), "faults.crash_every_s"
    missed = package.read(folder).group_by(key).agg(1 - pl.mean("delivery_ratio")).collect()
    assert dict(figure.data.group_by(key).agg(pl.sum("mean")).rows()) == pytest.approx(dict(missed.rows()))
    assert figure.data["mean"].sum() > 0 and faults(figure) == []
    with pytest.raises(InputError, match="by cause or root_cause"):
        package.plot(folder, "delay", kind="losses")


def test_a_studys_own_figure_is_drawn_by_its_name(dcep, tmp_path):
    asked = REFERENCES / "scalability", "--figure", "wired_time_by_brokers", "--out", tmp_path / "a.svg"
    assert dcep("plot", *asked, "--label", "CPU time (s)=Seconds")[0]
    assert "Seconds" in (tmp_path / "a.svg").read_text()
    assert "takes only `preset` and `labels`" in dcep("plot", *asked, "--x", "brokers")[2]
    with pytest.raises(InputError, match="figure: there is no 'fats'; did you mean fast"):
        package.plot(REFERENCES / "routing_benchmark", figure="fats")


def test_the_validation_shows_no_percentile_of_runs_that_deliver_too_little():
    # A run of sparse30 delivers about 4 datagrams, of rwp30_v2 about 470, and of load120 about 4,000.
    cases = {"case": ["sparse30", "rwp30_v2", "load120"], "simulator": "dcep"}
    data = package.plot(REFERENCES / "ns3_validation", ["delay_p50_s", "delay_p99_s"], where=cases).data
    shown = data.drop_nulls("mean").select("metric", "case").rows()
    assert shown == [("delay_p50_s", "rwp30_v2"), ("delay_p50_s", "load120"), ("delay_p99_s", "load120")]

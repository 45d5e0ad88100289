"""dcep against ns-3's recorded results."""

import json
import shutil
from ctypes.util import find_library
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from dcep.archive.reader import Archive
from dcep.cli.main import app
from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.sim.validation.cases import case_from_archive, list_cases, read_case
from dcep.sim.validation.ns3 import build_ns3, run_ns3
from dcep.sim.validation.replay import connectivity, replay
from dcep.sim.validation.results import mean, recorded_runs, rounded, summarise
from dcep.study.single import run_once
from tests.support import TRANSPORTS

QUICK = [
    *("chain20", "rwp30_v075", "wide15", "any_rwp25_v15", "burst_rwp30", "cep_central"),
    *("option_fading", "option_slow", "load_cell12", "load_2mbps", "load_queue"),
    *("a_olsr_load_hidden", "p_olsr_fading_deep"),
]


def untimed(result):
    return {key: value for key, value in result.items() if key not in ("wall_s", "cpu_s")}


def command(*arguments):
    return CliRunner().invoke(app, ["replay", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.mark.parametrize("name", QUICK)
@pytest.mark.slow
def test_agreement_with_ns3(name):
    case = read_case(SHIPPED_CASES / name)
    ours = mean([replay(case, seed) for seed in range(1, 21)])
    theirs = mean(list(recorded_runs(SHIPPED_CASES / name).values()))
    assert [key for key in ours if key in theirs] == list(theirs)
    assert ours["delivery_ratio"] == pytest.approx(theirs["delivery_ratio"], abs=0.025)
    errors = [
        ours["delivery_by_source"][node] - ratio for node, ratio in theirs["delivery_by_source"].items()
    ]
    assert np.abs(errors).mean() < 0.04
    for key, tolerance in (
        ("olsr_bytes", 0.03),
        ("data_mac_tx", 0.1),
        ("mean_hops", 0.05),
        ("delay_p90_s", 0.2),
    ):
        assert ours[key] == pytest.approx(theirs[key], rel=tolerance), key
    assert ours["lost_by_cause"] == pytest.approx(theirs["lost_by_cause"], abs=0.05 * len(case.traffic))


def test_every_shipped_case_has_ns3_results_for_all_its_datagrams():
    folders = list_cases()
    assert set(QUICK) < {folder.name for folder in folders}
    for folder in folders:
        datagrams = len((folder / "traffic.csv").read_text().splitlines()) - 1
        for run in recorded_runs(folder).values():
            assert round(run["delivery_ratio"] * datagrams) + sum(run["lost_by_cause"].values()) == datagrams


def test_connectivity():
    assert connectivity(read_case(SHIPPED_CASES / "sparse30")) == pytest.approx(
        0.142
    )  # by sampling positions


def test_the_command_prints_the_mean_over_seeds_without_ns3s_results(tmp_path):
    folder = shutil.copytree(
        SHIPPED_CASES / "wide15", tmp_path / "case", ignore=shutil.ignore_patterns("ns3.*")
    )
    case = read_case(folder).with_options({"link_feedback": True, "hop_limit": 3})
    printed = command(folder, "network.link_feedback=true", "network.hop_limit=3", "--seeds", 2, "--json")
    assert untimed(json.loads(printed)) == untimed(rounded(mean([replay(case, 1), replay(case, 2)])))
    assert command(folder).startswith("delivery_ratio        0.8")


def test_nothing_to_measure_is_null(tmp_path):
    folder = shutil.copytree(SHIPPED_CASES / "wide15", tmp_path / "case")
    (folder / "traffic.csv").write_text("id,time_s,src,dst,bytes\n")
    result = json.loads(command(folder, "--json"))
    assert [result[key] for key in ("delivery_ratio", "delay_p90_s", "mean_hops")] == [None] * 3


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=1", "expected network.KEY=VALUE"),
        ("network.hop_limt=1", "did you mean hop_limit"),
        ("network.data_rate_mbps=54", "network.data_rate_mbps: expected one of"),
        ("network.kind=ideal", "always runs on olsr"),
    ],
)
def test_bad_overrides(override, message):
    with pytest.raises(InputError, match=message):
        command(SHIPPED_CASES / "wide15", override)


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
def test_replaying_a_cep_run_with_its_seed_repeats_its_hops(tmp_path, transport):
    overrides = ["placement=centralized", "query=ls_hc", "seed=5", "workload.rounds=15"]
    run_once([*overrides, f"transport={transport}"], tmp_path / "run")
    hops = Archive(tmp_path / "run").table("messages").collect()
    result = replay(case_from_archive(tmp_path / "run"), seed=5)
    assert result["data_mac_tx"] == hops["attempts"].sum() > 0
    assert sum(result["lost_by_cause"].values()) == (hops["outcome"] != "delivered").sum()


def test_a_missing_compiler_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", str(tmp_path / "none"))
    with pytest.raises(InputError, match="libns3-dev"):
        build_ns3(tmp_path)


@pytest.mark.skipif(not str(find_library("ns3-olsr")).endswith(".37"), reason="needs ns-3.37")
@pytest.mark.slow
def test_ns3_repeats_its_recorded_run(tmp_path):
    folder = SHIPPED_CASES / "wide15"
    result = run_ns3(read_case(folder), 1, build_ns3(tmp_path))
    assert untimed(rounded(result)).items() >= untimed(recorded_runs(folder)[1]).items()


@pytest.mark.slow
def test_final_drops_are_of_datagrams_alone_as_in_ns3():
    """AODV's replies and errors are unicast too, and are dropped twice as often here."""
    result = replay(read_case(SHIPPED_CASES / "p_aodv_v12"), seed=1)
    lost = result["lost_by_cause"]["retry_out_of_range"] + result["lost_by_cause"]["retry_in_range"]
    assert 0 < lost <= result["mac_final_drops"] < 1.2 * lost


@pytest.mark.parametrize("count", [1, 2, 7, 100, 1234])
def test_percentiles_are_numpys_to_the_last_bit(count):
    delays_s, zeros = np.random.default_rng(count).exponential(size=count), np.zeros(count, np.int64)
    result = summarise(SimpleNamespace(traffic=np.zeros((count, 4), np.int64)), zeros, delays_s, zeros)
    assert [result[f"delay_p{n}_s"] for n in (50, 90, 99)] == np.percentile(delays_s, [50, 90, 99]).tolist()

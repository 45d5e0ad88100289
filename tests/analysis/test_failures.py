"""Studies in which some runs failed."""

from statistics import fmean

import polars as pl
import pytest

import dcep as package
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.results import Results
from tests.analysis.studies import analysed
from tests.archives import CLAIM, copy, edit, findings, in_row

pytestmark = pytest.mark.slow

QUICK = ["network=ideal", "query=hs_lc", "workload.rounds=2"]
GRID = [*QUICK, "scenario.nodes=25,35", "placement=centralized,heuristic", "seed=1,2,3"]


@pytest.fixture(scope="module", autouse=True)
def unsaved_figures():
    """Saving them takes most of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Gallery, "add", lambda *_: None)
        yield


def failing(*cells):
    """Each is a run's nodes, placement and seed."""
    return lambda point: (point["scenario.nodes"], point["placement"], point["seed"]) in cells


def seeds(folder, *keys):
    runs = Results(folder).runs()
    return {cell: own["seed"].to_list() for cell, own in runs.partition_by(keys, as_dict=True).items()}


@pytest.fixture(scope="module")
def one_failed(tmp_path_factory):
    claims = [CLAIM, CLAIM | {"claim": "Overall", "over": ["scenario.nodes"]}]
    study = {"title": "t", "overrides": GRID, "claims": claims}
    return analysed(tmp_path_factory.mktemp("failed"), study, failing((25, "heuristic", 2)))


def test_a_seed_is_left_out_only_of_the_cells_that_are_compared_with_the_failed_one(one_failed):
    assert seeds(one_failed, "scenario.nodes", "placement") == {
        (25, "centralized"): [1, 3],
        (25, "heuristic"): [1, 3],
        (35, "centralized"): [1, 2, 3],
        (35, "heuristic"): [1, 2, 3],
    }
    runs = package.read(one_failed).collect()
    assert runs.height == 11
    kept = runs.filter(pl.col("scenario.nodes") == 25, pl.col("seed") != 2, placement="centralized")
    means = package.summarise(one_failed, ["overhead_bytes"])
    assert means["seeds"].to_list() == [2, 2, 3, 3]
    assert means["mean"][0] == pytest.approx(fmean(kept["overhead_bytes"]))


def test_a_claim_over_several_cells_takes_only_the_seeds_that_all_of_them_have(one_failed):
    assert pl.read_csv(one_failed / "claims.csv")["seeds"].to_list() == [2, 3, 2]


def test_the_report_and_the_tables_tell_of_it(one_failed, dcep):
    report = (one_failed / "report.html").read_text(encoding="utf-8")
    for text in report, dcep("table", one_failed)[2]:
        assert "1 of 12 runs failed" in text and "leave out 1 of the finished runs" in text
    assert "no &lt;luck&gt;" in report and "dcep run " in report and "Traceback" not in report
    assert "no <luck>" in dcep("table", one_failed, "failures")[1]


def test_a_pack_keeps_the_list_and_verifies_it(one_failed, dcep, tmp_path):
    assert dcep("pack", one_failed, "--summary", "--out", tmp_path / "pack.zip")[0]
    assert findings(tmp_path / "pack.zip", "failed") == findings(one_failed, "failed") == {}
    failed = package.read(tmp_path / "pack.zip", "failures").collect()
    assert failed.select("scenario.nodes", "placement", "seed").rows() == [(25, "heuristic", 2)]
    edit(edited := copy(one_failed, tmp_path), "failures", in_row(0, seed=3))
    assert "failures.parquet: does not match" in findings(edited, "failed")["tables"]


def test_a_cell_that_always_fails_costs_the_others_no_seed(tmp_path):
    study = {"title": "t", "overrides": GRID, "claims": [CLAIM | {"over": ["scenario.nodes"]}]}
    analysed(tmp_path, study, failing(*((25, "heuristic", seed) for seed in (1, 2, 3))))
    assert list(seeds(tmp_path, "scenario.nodes", "placement").values()) == [[1, 2, 3]] * 3
    assert pl.read_csv(tmp_path / "claims.csv").is_empty()  # its two sides would average other cells


def test_without_a_swept_placement_all_cells_are_compared(tmp_path):
    study = {"title": "t", "overrides": [*GRID, "placement=heuristic"]}
    analysed(tmp_path, study, failing((25, "heuristic", 2)))
    assert seeds(tmp_path, "scenario.nodes") == {(25,): [1, 3], (35,): [1, 3]}


@pytest.mark.parametrize("other", [{}, {"other": {"overrides": ["scenario.nodes=35"]}}])
def test_a_sweep_without_a_common_seed_still_ends_in_a_report(tmp_path, other):
    sweeps = {"sweep": {"overrides": ["scenario.nodes=25"]}, **other}
    study = {"title": "t", "overrides": [*GRID, "seed=1,2"], "sweeps": sweeps}
    study |= {"claims": [CLAIM], "benchmark": {"sweeps": list(sweeps)}}
    analysed(tmp_path, study, failing((25, "heuristic", 1), (25, "centralized", 2)))
    assert Results(tmp_path).runs("sweep").is_empty()
    assert "leave out 2 of the finished runs" in (tmp_path / "report.html").read_text(encoding="utf-8")

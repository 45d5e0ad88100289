"""The results that the project ships, and the archive that every version must open."""

import json
import re
from pathlib import Path, PureWindowsPath

import polars as pl
import pytest

import dcep as package
from dcep.archive.reader import Archive
from dcep.locations import ROOT
from dcep.study.sharing.comparison import compare
from tests.study.sharing.archives import findings

REFERENCE = ROOT / "results" / "reference"
STUDIES = sorted(path.parent for path in REFERENCE.glob("*/manifest.json"))
FORMAT_1 = Path(__file__).with_name("format_1.zip")


def test_every_study_has_a_reference():
    assert [path.name for path in STUDIES] == sorted(path.stem for path in ROOT.glob("config/study/*.yaml"))


def test_the_references_are_small():
    assert STUDIES and sum(path.stat().st_size for path in REFERENCE.rglob("*")) < 5_000_000


@pytest.mark.parametrize("source", [*STUDIES, FORMAT_1], ids=lambda path: path.name)
def test_no_machines_path_is_recorded(source):
    archive = Archive(source)
    assert not any(PureWindowsPath(path).root or path.startswith("~") for path in archive.manifest["inputs"])
    texts = [path.read_text(encoding="utf-8") for path in archive.folder.glob("*.json")]
    assert not re.search(r'["\s=](/\w+){2}', " ".join([*texts, archive.summary("runs").write_csv()]))


@pytest.mark.usefixtures("without_figures")
@pytest.mark.parametrize("folder", STUDIES, ids=lambda path: path.name)
def test_a_reference_is_what_this_code_gives(folder):
    """If a change of the results is meant, make the references again: see results/README.md."""
    archive = Archive(folder)
    assert archive.json("study.json")["changes"] == []
    runs = archive.summary("runs").hstack(archive.summary("metrics").drop("run_id"))
    if "simulator" in runs:
        runs = runs.filter(simulator="dcep", seed=1)
    else:  # the quicker half
        runs = runs.filter(pl.col("overhead_messages") <= pl.col("overhead_messages").median())
    run_ids = [runs["run_id"][index] for index in (0, runs.height // 2, -1)]
    assert findings(folder, "failed", run_ids=run_ids) == {}


def test_format_1_still_opens(dcep):
    archive = Archive(FORMAT_1)
    assert archive.manifest["format_version"] == 1
    done, out, _ = dcep("verify", FORMAT_1, "--json")
    passed = {finding["check"] for finding in json.loads(out)["findings"] if finding["status"] == "ok"}
    assert done and passed >= {"tables", "run digests", "configs", "files"}
    hops = package.read(FORMAT_1, "messages").filter(pl.col("attempts") > 0).collect()
    assert hops["bytes"].sum() == package.read(FORMAT_1).collect()["overhead_bytes"].sum() > 0
    assert compare(archive, archive, across=["placement"], query_id=1).pairs == 2
    for name in archive.names:
        assert (
            name == "traffic"
            or package.read(FORMAT_1, name).collect().height == archive.manifest["tables"][name]["rows"]
        )


def test_format_1_is_still_explained_and_replayed(dcep, tmp_path):
    run = Archive(FORMAT_1).summary("metrics").row(0, named=True)
    found = json.loads(dcep("explain", FORMAT_1, run["run_id"], "--json")[1])
    assert len(found["missed"]) + len(found["delays"]) == run["expected"] > 0
    assert dcep("view", FORMAT_1, run["run_id"], "--out", tmp_path / "run.html")[0]


@pytest.mark.parametrize("name", ["gap", "readings"])
def test_format_1_read_its_traces_as_it_did(dcep, name):
    """It moved a relay straight across its gap, took -200 for a reading, and put readings 5 s apart."""
    source = FORMAT_1.with_name(f"format_1_{name}.zip")
    done, out, _ = dcep("verify", source, "--rerun", 1, "--inputs", source.parent)
    assert done and "gives the same metrics" in out


def test_format_1_still_gives_its_rows_when_it_is_run_again(dcep):
    done, out, _ = dcep("verify", FORMAT_1, "--rerun", 4, "--json")
    reruns = [finding["status"] for finding in json.loads(out)["findings"] if finding["check"] == "rerun"]
    assert done and reruns == ["ok"] * 4

"""An archive that a plug-in made, on a peer's machine."""

import json
from pathlib import Path
from zipfile import ZipFile

import polars as pl
import pytest

from dcep import read
from dcep.analysis.spec import Study
from dcep.archive.reader import Archive
from dcep.locations import CACHE
from dcep.study.assemble import assemble
from dcep.study.plan import plan_study
from tests.placement.plug_ins import QUICK, nested, source, write

pytestmark = pytest.mark.slow

# It leaves a mark in the working directory whenever it is asked.
MARKING = source(members="spare: float = 1\n    def check(self, *_): open('executed', 'w').close()")


def made(folder, *overrides):
    assemble(plan_study(Study(title="test"), [*QUICK, *overrides]), CACHE, folder)
    return folder


@pytest.fixture(params=[["placement=mine,heuristic"], nested("mine")], ids=["alone", "nested"])
def archive(request, tmp_path, monkeypatch):
    """Made in another project than the working directory."""
    write(MARKING, folder=tmp_path / "author")
    monkeypatch.chdir(tmp_path / "author")
    folder = made(tmp_path / "archive", *request.param)
    (tmp_path / "peer").mkdir()
    monkeypatch.chdir(tmp_path / "peer")
    return folder


def verified(dcep, archive, *options):
    """The details of the findings, by status and check. None may have failed."""
    succeeded, out, _ = dcep("verify", archive, "--json", *options)
    assert succeeded, out
    return {(each["status"], each["check"]): each["detail"] for each in json.loads(out)["findings"]}


def test_it_is_read_and_checked_without_executing_its_plug_in(archive, dcep):
    succeeded, _, err = dcep("pack", archive, "--out", "a.zip")
    assert succeeded and "with the source of placement=mine: 1 file" in err
    assert ZipFile("a.zip").read("plug_ins/placement/mine.py").decode() == MARKING
    found = verified(dcep, "a.zip", "--rerun", 2)
    assert "without --trust, which executes placement=mine: a.zip/plug_ins/" in found["unchecked", "plug-ins"]
    assert {("ok", "configs"), ("ok", "plug-ins")} <= found.keys() and ("unchecked", "configs") not in found
    assert dcep("table", "a.zip")[0] and dcep("compare", archive, "a.zip")[0]
    assert set(read("a.zip").collect()["delivery_ratio"]) == {1} and not Path("executed").exists()


def test_trust_lists_the_files_first_and_the_reruns_match_though_the_author_has_edited_on(archive, dcep):
    write("raise SystemExit", folder="../author")
    write("raise SystemExit")
    dcep("pack", archive, "--out", "a.zip", "--summary")
    succeeded, out, err = dcep("verify", "a.zip", "--rerun", 2, "--trust")
    assert succeeded and "gives the same metrics" in out and "not simulated again" not in out
    assert err.startswith("trusting a.zip/plug_ins/placement/mine.py (placement=mine, 10 lines)")
    assert Path("executed").exists()


def test_inside_a_strangers_project_nothing_runs_unasked(archive, dcep):
    write(MARKING)
    dcep("pack", archive, "--out", "bare.zip", "--no-plug-ins")
    assert not any(name.endswith(".py") for name in ZipFile("bare.zip").namelist())
    for named in archive, "bare.zip":
        for run_id in Archive(named).summary("runs")["run_id"]:
            assert "--trust" in verified(dcep, named, "--run", run_id, "--rerun", 1)["unchecked", "plug-ins"]
    assert not Path("executed").exists()


def test_without_the_source_trust_takes_the_peers_copy_only_if_it_is_the_same(archive, dcep):
    dcep("pack", archive, "--out", "bare.zip", "--no-plug-ins")
    options = "bare.zip", "--rerun", 2, "--trust"
    digest = Archive(archive).manifest["plug_ins"][0]["digest"]
    assert (
        f"=mine with the source digest {digest}: it is neither"
        in verified(dcep, *options)["unchecked", "plug-ins"]
    )
    write(MARKING + "open('executed', 'w').close()\n")
    assert "mine.py has the digest" in verified(dcep, *options)["unchecked", "plug-ins"]
    assert not Path("executed").exists()
    write(MARKING)
    found = verified(dcep, *options)
    assert ("ok", "rerun") in found and ("unchecked", "rerun") not in found and Path("executed").exists()


@pytest.mark.parametrize(
    ("name", "message"), [("mine.py", "does not match its digest"), ("more.py", "is not listed")]
)
def test_source_that_was_changed_or_slipped_in_fails_and_is_not_executed(archive, dcep, name, message):
    (archive / "plug_ins" / "placement" / name).write_text(MARKING + "open('executed', 'w').close()\n")
    succeeded, out, _ = dcep("verify", archive, "--rerun", 2, "--trust")
    assert not succeeded and message in out and not Path("executed").exists()
    assert message in dcep("pack", archive, "--out", "a.zip")[2]


def test_a_stored_config_without_a_digest_loads_nothing(archive, dcep):
    write(MARKING + "open('executed', 'w').close()\n")
    runs = pl.read_parquet(archive / "runs.parquet")
    configs = [json.dumps(json.loads(each) | {"placement": {"kind": "mine"}}) for each in runs["config"]]
    runs.drop("^placement.*$").with_columns(config=pl.Series(configs)).write_parquet(archive / "runs.parquet")
    succeeded, out, _ = dcep("verify", archive, "--rerun", 1)
    assert not succeeded and out.count("unknown kind 'mine'") == 2 and not Path("executed").exists()


def test_a_data_file_counts_by_its_content(tmp_path, monkeypatch, dcep):
    monkeypatch.chdir(tmp_path)
    members = "table: str\n    def input_files(self): return {'table': Path(self.table)}"
    write(source(members=members, top="from pathlib import Path"), settings="table: costs.txt")
    ids = set()
    for text in "1", "2":
        Path("costs.txt").write_text(text)
        ids.add(Archive(made(Path("out"), "placement=mine")).summary("runs")["run_id"][0])
    assert (
        len(ids) == 2
        and {("ok", "configs"), ("ok", "rerun")} <= verified(dcep, "out", "--rerun", 1, "--trust").keys()
    )

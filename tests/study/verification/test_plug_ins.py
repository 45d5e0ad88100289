"""An archive that a plug-in made, on a peer's machine."""

import json
import shutil
from pathlib import Path

import pytest

from dcep import read
from dcep.analysis.spec import Study
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.locations import CACHE
from dcep.study.assemble import assemble
from dcep.study.plan import plan_study
from dcep.study.verification.inputs import Inputs
from dcep.study.verification.reproducers import Sweep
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


def test_it_is_read_and_checked_without_the_plug_in(archive, dcep):
    found = verified(dcep, archive, "--rerun", 2)
    digest = Archive(archive).summary("runs")["config"][0].partition('"source_digest": "')[2][:16]
    assert f"plug-in mine with the source digest {digest}:" in found["unchecked", "plug-ins"]
    assert ("ok", "configs") in found and ("unchecked", "configs") not in found
    assert dcep("pack", archive, "--out", "a.zip")[0] and dcep("table", "a.zip")[0]
    assert dcep("compare", archive, "a.zip")[0] and set(read("a.zip").collect()["delivery_ratio"]) == {1}


def test_only_a_rerun_executes_the_peers_copy_and_only_the_same_source(archive, dcep):
    write(MARKING + "open('executed', 'w').close()\n")
    assert "mine.py has the digest" in verified(dcep, archive, "--rerun", 2)["unchecked", "plug-ins"]
    write(MARKING)
    assert ("unchecked", "plug-ins") not in verified(dcep, archive) and not Path("executed").exists()
    found = verified(dcep, archive, "--rerun", 2)
    assert ("ok", "rerun") in found and ("unchecked", "rerun") not in found and Path("executed").exists()


def test_a_file_that_came_in_the_archive_is_never_executed(archive, dcep, monkeypatch):
    dcep("pack", archive, "--out", "a.zip")
    packed, run_id = Path("a.zip").absolute(), Archive(archive).summary("runs")["run_id"][0]
    write(MARKING, folder=archive)
    shutil.copytree(archive / "config", archive / "inner" / "config")
    Path("config").symlink_to(archive / "config")
    for folder, named in (Path.cwd(), archive), (archive, "."), (archive, packed), (archive / "inner", ".."):
        monkeypatch.chdir(folder)
        assert "lies in an archive" in verified(dcep, named, "--run", run_id)["unchecked", "plug-ins"]
        assert not Path("executed").exists()


def test_a_stored_config_without_a_digest_loads_nothing(archive, tmp_path):
    write(MARKING)
    opened = Archive(archive)
    run = opened.summary("runs").row(0, named=True)
    plain = json.loads(run["config"]) | {"placement": {"kind": "mine"}}
    reproducer = Sweep(opened, Inputs(opened))
    with pytest.raises(InputError, match="unknown kind 'mine'"):
        reproducer.run_id(plain)
    with pytest.raises(InputError, match="unknown kind 'mine'"):
        reproducer.repeat(run | {"config": json.dumps(plain)}, tmp_path, None)


def test_a_data_file_counts_by_its_content(tmp_path, monkeypatch, dcep):
    monkeypatch.chdir(tmp_path)
    members = "table: str\n    def input_files(self): return {'table': Path(self.table)}"
    write(source(members=members, top="from pathlib import Path"), settings="table: costs.txt")
    ids = set()
    for text in "1", "2":
        Path("costs.txt").write_text(text)
        ids.add(Archive(made(Path("out"), "placement=mine")).summary("runs")["run_id"][0])
    assert (
        len(ids) == 2 and {("ok", "configs"), ("ok", "rerun")} <= verified(dcep, "out", "--rerun", 1).keys()
    )

import os
import shutil
import zipfile

import pytest

from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.study.verification.inputs import Inputs
from tests.archives import build, copy, edit_manifest, findings

pytestmark = pytest.mark.slow


@pytest.fixture
def traced(tmp_path):
    """A run on a folder of tracks, whose files give the nodes their labels, and on a file of readings."""
    inputs = tmp_path / "my $(traces)"
    (inputs / "tracks").mkdir(parents=True)
    for place, name in enumerate(["<b>sink", "it's one", "two"]):
        (inputs / "tracks" / f"{name}.csv").write_text(f"time,x,y\n0,{10 * place},0\n500,{10 * place},5\n")
    (inputs / "a & b.csv").write_text("time,stream,value\n1,A,5\n2,B,6\n3,A,7\n4,B,8\n")
    overrides = [f"scenario.trace={inputs / 'tracks'}", f"workload.trace={inputs / 'a & b.csv'}"]
    return build(tmp_path / "results" / "traced", *overrides, "query.text=A -> B", small=False), inputs


def pack_with_inputs(source, out):
    pack(Archive(source), out, inputs=Inputs(Archive(source)).members())


def test_a_pack_holds_the_same_tables_and_is_the_same_each_time(mine, tmp_path, dcep):
    for name in "one.zip", "two.zip":
        assert dcep("pack", mine, "--out", tmp_path / name)[0]
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    folder, packed = Archive(mine), Archive(tmp_path / "one.zip")
    assert packed.names == folder.names
    assert all(packed.table(name).collect().equals(folder.table(name).collect()) for name in folder.names)
    assert packed.path("claims.csv").read_bytes() == (mine / "claims.csv").read_bytes()


def test_a_rerun_needs_nothing_but_the_pack(traced, tmp_path):
    folder, inputs = traced
    pack_with_inputs(folder, tmp_path / "first.zip")
    shutil.rmtree(inputs)
    shutil.rmtree(folder)
    pack_with_inputs(tmp_path / "first.zip", tmp_path / "again.zip")
    assert "<b>sink" in Archive(tmp_path / "again.zip").table("nodes").collect()["label"]
    passed = findings(tmp_path / "again.zip", "ok", rerun=1)
    assert "the same rows" in passed["rerun"] and "2 inputs" in passed["files"]


def test_inputs_as_digests_only(traced, tmp_path, dcep):
    folder, inputs = traced
    moved = inputs.rename(tmp_path / "moved")
    done, _, message = dcep("pack", folder, "--out", tmp_path / "pack.zip")
    assert not done and "--no-inputs" in message and not (tmp_path / "pack.zip").exists()
    assert dcep("pack", folder, "--out", tmp_path / "pack.zip", "--no-inputs")[0]
    assert not any("inputs/" in name for name in zipfile.ZipFile(tmp_path / "pack.zip").namelist())
    assert findings(tmp_path / "pack.zip", "ok").keys() >= {"configs", "metrics"}
    assert "found no such input" in findings(tmp_path / "pack.zip", "failed", rerun=1)["rerun"]
    assert dcep("verify", tmp_path / "pack.zip", "--rerun", 1, "--inputs", moved)[0]


@pytest.mark.parametrize("impostor", ["other content", "a pipe", "a device", "a pipe in the folder"])
def test_only_the_recorded_content_is_used(traced, tmp_path, impostor):
    folder, inputs = traced
    path = inputs / "a & b.csv"
    if impostor == "a pipe in the folder":
        os.mkfifo(inputs / "tracks" / "three.csv")
    else:
        path.unlink()
        make = {"a pipe": os.mkfifo, "a device": lambda path: path.symlink_to("/dev/zero")}
        make.get(impostor, lambda path: path.write_text("time,stream,value\n1,A,5\n2,B,9\n"))(path)
    assert "found no such input" in findings(folder, "failed", rerun=1)["rerun"]
    with pytest.raises(InputError, match="found no such input"):
        pack_with_inputs(folder, tmp_path / "pack.zip")


def test_an_edit_to_a_packed_file_shows_even_after_packing_again(traced, tmp_path):
    pack_with_inputs(traced[0], tmp_path / "pack")
    for path in (*(tmp_path / "pack").glob("inputs/*/*.csv"), tmp_path / "pack" / "timings.csv"):
        path.write_text(path.read_text() + "\n")
    wrong = findings(tmp_path / "pack", "failed")["files"]
    assert "a & b.csv" in wrong and "timings.csv" in wrong
    pack_with_inputs(tmp_path / "pack", tmp_path / "again.zip")
    assert "timings.csv" in findings(tmp_path / "again.zip", "failed")["files"]


def test_a_summary_has_no_log(mine, tmp_path, dcep):
    assert dcep("pack", mine, "--summary", "--out", tmp_path / "summary")[0]
    assert not (tmp_path / "summary" / "messages").exists()
    with pytest.raises(InputError, match="packed as a summary"):
        Archive(tmp_path / "summary").table("messages")
    assert findings(tmp_path / "summary", "ok", rerun=1).keys() >= {"tables", "claims", "rerun"}
    assert "metrics" in findings(tmp_path / "summary", "unchecked")


def test_a_lean_summary_keeps_every_metric_and_can_be_verified(mine, tmp_path, dcep):
    assert dcep("pack", mine, "--lean", "--out", tmp_path / "lean")[0]
    lean = Archive(tmp_path / "lean")
    assert lean.summary("metrics").equals(Archive(mine).summary("metrics"))
    assert "digest" not in lean.summary("runs") and "query_metrics" in lean.left_out
    assert findings(tmp_path / "lean", "failed", rerun=1) == {}
    assert dcep("compare", mine, tmp_path / "lean")[0]


def test_a_lean_summary_does_not_bless_an_edited_table(mine, tmp_path):
    edited = copy(mine, tmp_path)
    Archive(edited).summary("runs").with_columns(oracle=True).write_parquet(edited / "runs.parquet")
    pack(Archive(edited), tmp_path / "lean", logs=False, figures=False, lean=True)
    assert "runs.parquet: does not match its digest" in findings(tmp_path / "lean", "failed")["tables"]


def test_nothing_is_replaced_but_an_earlier_pack(mine, tmp_path):
    folder = copy(mine, tmp_path)
    (tmp_path / "notes.zip").write_text("mine")
    pack(Archive(folder), tmp_path / "pack.zip")
    pack(Archive(folder), tmp_path / "pack.zip", logs=False)
    pack(Archive(folder), tmp_path / "unpacked")
    pack(Archive(folder), tmp_path / "unpacked", logs=False)
    (tmp_path / "unpacked" / "notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for source, out in [
        *((folder, out) for out in (folder, folder / "x.zip", tmp_path, mine)),
        *((folder, tmp_path / name) for name in ("notes.zip", "unpacked")),
        (tmp_path / "pack.zip", tmp_path / "pack.zip"),
    ]:
        with pytest.raises(InputError, match="choose another --out"):
            pack(Archive(source), out)
    assert sorted(tmp_path.rglob("*")) == before and Archive(tmp_path / "pack.zip").left_out


def test_a_failed_pack_leaves_the_earlier_one(mine, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    pack(Archive(mine), tmp_path / "pack.zip")
    before = (tmp_path / "pack.zip").read_bytes()
    monkeypatch.setattr(zipfile.ZipFile, "writestr", full_disk)
    with pytest.raises(OSError, match="No space"):
        pack(Archive(mine), tmp_path / "pack.zip")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_strangers_folder_cannot_name_other_files(mine, tmp_path):
    folder = copy(mine, tmp_path)
    (tmp_path / "private").write_text("private")
    (folder / "report.html").symlink_to(tmp_path / "private")
    with pytest.raises(InputError, match="outside the archive"):
        pack(Archive(folder), tmp_path / "pack.zip")
    edit_manifest(
        folder, lambda plain: plain.update(packed={"left_out": [], "files": {"../private": "0" * 64}})
    )
    with pytest.raises(InputError, match=r"packed\.files"):
        Archive(folder)

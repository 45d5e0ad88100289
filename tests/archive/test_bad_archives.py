"""Whatever is wrong with an archive, every command says so in a line."""

import json
import os
import random
import stat
import zipfile

import pytest

from dcep.archive import zipped as limits
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.sim.validation.cases import case_from_archive
from tests.archives import copy, edit_manifest, zipped

pytestmark = pytest.mark.slow


def member(name, mode=stat.S_IFREG, method=zipfile.ZIP_STORED):
    info = zipfile.ZipInfo(name)
    info.external_attr, info.compress_type = mode << 16, method
    return info


@pytest.mark.parametrize("prefix", ["", "./", "mine/", "results/my sweep/"])
def test_a_folder_that_was_zipped_by_hand(mine, tmp_path, prefix, dcep):
    junk = [("__MACOSX/mine/._manifest.json", "x"), (f"{prefix}messages/._part-00000.parquet", "x")]
    path = zipped(mine, tmp_path / "by hand.zip", prefix, junk)
    assert Archive(path).table("messages").collect().equals(Archive(mine).table("messages").collect())
    with pytest.raises(InputError, match="expected a run on network=olsr"):
        case_from_archive(path)


def test_only_what_is_read_is_unpacked_and_only_once(mine, tmp_path):
    archive = Archive(zipped(mine, tmp_path / "mine.zip"))
    unpacked = archive.files("metrics")[0].parent.iterdir()
    assert sorted(path.name for path in unpacked) == ["manifest.json", "metrics.parquet"]
    assert Archive(archive.source).files("metrics") == archive.files("metrics")
    edit_manifest(changed := copy(mine, tmp_path), lambda plain: plain.update(note="new"))
    assert Archive(zipped(changed, archive.source)).manifest["note"] == "new"


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        *((member(name), "could leave") for name in ("../x", "a/../../x", "/x", "..\\x", "C:x", "a/C:/x")),
        (member("link", stat.S_IFLNK), "is a link"),
        (member("pipe", stat.S_IFIFO), "a device"),
        *((member(name), "twice") for name in ("runs.parquet", "./runs.parquet", "RUNS.parquet")),
        (member("x", method=zipfile.ZIP_BZIP2), "another method"),
    ],
)
def test_members_that_are_refused(mine, tmp_path, extra, cause):
    with pytest.raises(InputError, match=cause):
        Archive(zipped(mine, tmp_path / "bad.zip", extra=[(extra, "x")]))


def test_limits(mine, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 1000)
    Archive(zipped(mine, tmp_path / "good.zip"))
    with pytest.raises(InputError, match="would unpack to more than its limit"):
        Archive(zipped(mine, tmp_path / "bomb.zip", extra=[("zeros", bytes(50_000_000))]))
    monkeypatch.setattr(limits, "MAX_MEMBERS", 3)
    with pytest.raises(InputError, match="limit of 3 members"):
        Archive(zipped(mine, tmp_path / "many.zip"))


def test_a_member_cannot_outgrow_the_size_that_it_declares(mine, tmp_path):
    with zipfile.ZipFile(zipped(mine, tmp_path / "bad.zip"), "a", zipfile.ZIP_DEFLATED) as file:
        file.writestr("report.html", bytes(1_000_000))
        file.getinfo("report.html").file_size = 10
    with pytest.raises(InputError, match="damaged"):
        Archive(tmp_path / "bad.zip").path("report.html")


def cut(path):
    path.write_bytes(path.read_bytes()[:-30])
    return path


def pipe(path):
    path.unlink()
    os.mkfifo(path)


def manifest(**changes):
    return lambda folder: edit_manifest(folder, lambda plain: plain.update(changes))


DAMAGE = {
    "bad.zip: cut off": lambda folder: cut(zipped(folder, folder.with_name("bad.zip"))),
    "no manifest.json": lambda folder: zipped(folder / "messages", folder.with_name("bad.zip")),
    "several archives": lambda folder: zipped(
        folder, folder.with_name("bad.zip"), "a/", [("b/manifest.json", "")]
    ),
    "expected the folder or zip": lambda folder: folder / "nothing",
    "metrics.parquet: cut off": lambda folder: cut(folder / "metrics.parquet") and None,
    "metrics.parquet: the table is missing": lambda folder: (folder / "metrics.parquet").unlink(),
    "runs.parquet: the table is missing": lambda folder: pipe(folder / "runs.parquet"),
    "manifest.json: is missing": lambda folder: pipe(folder / "manifest.json"),
    "not complete JSON": lambda folder: cut(folder / "manifest.json") and None,
    "expected a JSON object": lambda folder: (folder / "manifest.json").write_text("[" * 100_000) and None,
    "version 2000 needs a newer dcep": manifest(format_version=2000),
    "format_version: expected a whole number": manifest(format_version="1"),
    "tables.runs.digest: is missing": manifest(tables={"runs": {"rows": 1}}),
    "tables.../runs": manifest(tables={"../runs": {"rows": 1, "digest": "0" * 64}}),
    "tables.runs: is missing": manifest(tables={}),
    "manifest.json: expected a JSON": manifest(code={"dcep": "\ud800"}),
    "inputs.x": manifest(inputs={"x": "../y"}),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_gets_a_clear_message(mine, tmp_path, dcep, cause):
    folder = copy(mine, tmp_path)
    bad = DAMAGE[cause](folder) or folder
    for command in ["verify"], ["table"], ["compare", mine], ["pack", "--out", tmp_path / "out.zip"]:
        done, out, message = dcep(*command, bad)
        assert not done and cause in out + message, command


def test_a_lost_part_of_the_log_is_noticed_on_reading(mine, tmp_path):
    folder = copy(mine, tmp_path)
    edit_manifest(folder, lambda plain: plain["tables"]["messages"].update(rows=10**6))
    with pytest.raises(InputError, match="the manifest says 1,000,000"):
        Archive(folder).table("messages")


def test_flipped_bytes_fail_or_change_nothing(mine, tmp_path, dcep):
    folder, draw = copy(mine, tmp_path), random.Random(1)
    for name in "runs", "metrics", "messages", "expected":
        (path,) = Archive(folder).files(name)
        whole, rows = path.read_bytes(), Archive(folder).table(name).collect()
        for _ in range(2):
            damaged = bytearray(whole)
            damaged[draw.randrange(len(whole))] ^= 0xFF
            path.write_bytes(damaged)
            if dcep("verify", folder)[0]:
                assert Archive(folder).table(name).collect().equals(rows)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    "study", [{"kind": "os.system"}, {"kind": []}, {"title": 1}, {"kind": "scalability"}]
)
def test_a_malformed_study(mine, tmp_path, dcep, study):
    folder = copy(mine, tmp_path)
    (folder / "study.json").write_text(json.dumps(study))
    done, out, message = dcep("verify", folder)
    assert not done and "study.json" in out + message

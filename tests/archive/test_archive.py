import hashlib
import json
import struct

import polars as pl
import pyarrow.parquet as pq
import pytest

from dcep.analysis.spec import Study
from dcep.archive import writer
from dcep.archive.digest import frame_digest
from dcep.archive.reader import Archive
from dcep.archive.schema import RUN_TABLES, SUMMARY_TABLES
from dcep.core.files import atomic
from dcep.errors import InputError
from dcep.sim import recorder
from dcep.study.assemble import assemble
from dcep.study.plan import plan_study

pytestmark = pytest.mark.slow

OVERRIDES = ["placement=centralized,heuristic", "buffer_s=0,inf", "scenario.speed=1", "workload.rounds=2"]


def build(folder):
    assemble(plan_study(Study(title="test"), OVERRIDES), folder / "cache", folder / "archive")
    return Archive(folder / "archive")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build(tmp_path_factory.mktemp("archive"))


def test_overhead_follows_from_the_messages(archive):
    recomputed = (
        pl.scan_parquet(archive.folder / "messages" / "*.parquet")
        .filter(pl.col("attempts") > 0, pl.col("kind") != "beacon")
        .group_by("run_id")
        .agg(overhead_messages=pl.len(), overhead_bytes=pl.col("bytes").sum())
    )
    stored = pl.read_parquet(archive.folder / "metrics.parquet").select(
        "run_id", "overhead_messages", "overhead_bytes"
    )
    assert sorted(recomputed.collect().rows()) == sorted(stored.rows()) and stored.height == 4


def test_the_runs_table(archive):
    runs = archive.table("runs").collect()
    assert runs.select("seed", "scenario", "query", "placement", "network", "buffer_s").row(1) == (
        *(1, "lm_hd_rwp", "hs_lc", "centralized", "olsr"),
        float("inf"),
    )
    assert json.loads(runs["config"][1], parse_constant=pytest.fail)["buffer_s"] == "inf"
    assert runs["digest"].n_unique() == 4


def test_digests_are_as_documented(archive):
    def line(row):
        cells = (
            struct.unpack("q", struct.pack("d", cell))[0] if isinstance(cell, float) else cell for cell in row
        )
        return ",".join(f'"{cell}"' if isinstance(cell, str) else str(cell) for cell in cells) + "\n"

    lines = ""
    for (run_id,), rows in archive.table("readings").collect().group_by("run_id", maintain_order=True):
        text = "".join(map(line, rows.drop("run_id").rows()))
        lines += f"{run_id} {hashlib.sha256(text.encode()).hexdigest()}\n"
    tables = archive.manifest["tables"]
    assert tables["readings"]["digest"] == hashlib.sha256(lines.encode()).hexdigest()
    assert tables["metrics"]["digest"] == frame_digest(archive.table("metrics").collect())
    assert {name: archive.table(name).collect().height for name in tables} == {
        n: t["rows"] for n, t in tables.items()
    }


def test_chunks_and_parts_change_no_row_and_no_digest(archive, tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "CHUNK_ROWS", 97)
    monkeypatch.setattr(writer, "ROW_GROUP_ROWS", 50)
    monkeypatch.setattr(writer, "PART_ROWS", 100)
    chunked = build(tmp_path)
    assert len(list((chunked.folder / "messages").iterdir())) > 1
    assert pq.ParquetFile(chunked.folder / "contents.parquet").num_row_groups > 4
    assert chunked.manifest == archive.manifest
    assert all(chunked.table(name).collect().equals(archive.table(name).collect()) for name in RUN_TABLES)


def test_every_table_begins_with_the_run(archive):
    first = {archive.table(table).collect_schema().names()[0] for table in (*RUN_TABLES, *SUMMARY_TABLES)}
    assert first == {"run_id"}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "table") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table", "old")]


@pytest.mark.parametrize(
    ("manifest", "cause"), [('{"format_ver', "complete"), ('{"format_version": 99}', "newer")]
)
def test_an_archive_that_cannot_be_read(tmp_path, manifest, cause):
    (tmp_path / "manifest.json").write_text(manifest)
    with pytest.raises(InputError, match=cause):
        Archive(tmp_path)

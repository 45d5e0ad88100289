"""Long sliding windows are named by their ends, and read as if they were not."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import dcep as package
from dcep.analysis.explanation.misses import explain
from dcep.analysis.metrics.by_run import ByRun
from dcep.archive.digest import frame_digest
from dcep.archive.reader import Archive
from dcep.archive.runlog import run_digests
from dcep.archive.windows import LISTS, spelled_out
from dcep.core.ids import Series
from dcep.errors import InputError
from dcep.study.single import run_once
from tests.analysis.explanation.logs import faults, log_of
from tests.archives import copy, edit, findings
from tests.support import metrics, tables

pytestmark = pytest.mark.slow

OLD = Path(__file__).with_name("format_3")
FAST = "workload=periodic", "workload.period_s=0.1", "network=ideal", "scenario.speed=0"
SLIDING = "query.text=count(A[value > 10], 16s) > 0 reuse"
CRASH = (
    "placement=centralized",
    "scenario.sources={A:8,B:9}",
    "faults.scripted=[{kind:crash,node:8,at_s:9,for_s:0.3}]",
)


def whole(run, name):
    return spelled_out(lambda table: run[table].lazy().with_columns(run_id=pl.lit("")), name).collect()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    run_once([SLIDING, *FAST, "workload.duration_s=20"], folder := tmp_path_factory.mktemp("windows") / "run")
    return folder


def test_every_reader_gets_every_reading(folder):
    archive = Archive(folder)
    passed = archive.table("readings").filter(pl.col("value") > 10).select("reading_id", "time_ns").collect()
    due = [[id for id, at in passed.rows() if 0 <= now - at <= 16e9] for now in passed["time_ns"]]
    assert archive.stored("expected").collect()["readings"].null_count() == sum(len(w) > 128 for w in due) > 0
    for name, column in ("expected", "readings"), ("notifications", "readings"), ("events", "inputs"):
        of_a_metric = ByRun(archive.stored).table(archive.summary("runs")["run_id"][0], name)
        for rows in archive.table(name), package.read(folder, name), of_a_metric:
            assert rows.collect()[column].to_list() == due
    assert "the same rows" in findings(folder, "ok", rerun=1)["rerun"]


def test_too_many_ids_enter_a_digest_by_their_count_and_ends(folder, monkeypatch):
    def digest(lists):
        return frame_digest(pl.DataFrame({"readings": lists}))

    def found():
        return next(run_digests(Archive(folder), "expected", ["readings"])).digest

    lists = Archive(folder).table("expected").collect()["readings"].to_list()
    in_windows = sum(len(each) for each in lists if len(each) > 128)
    monkeypatch.setattr("dcep.archive.windows.MAX_DIGESTED_IDS", in_windows)
    assert found() == digest(lists)
    monkeypatch.setattr("dcep.archive.windows.MAX_DIGESTED_IDS", in_windows - 1)
    assert found() == digest([[len(own), own[0], own[-1]] if len(own) > 128 else own for own in lists])


def test_threads_may_share_a_series():
    series, before = Series(list(range(0, 600_000, 3))), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda stop: series.bits(stop - 5, stop).ids(), range(199_996, 200_000)))
    finally:
        sys.setswitchinterval(before)
    assert found == [series.ids[stop - 5 : stop] for stop in range(199_996, 200_000)]


def test_a_replay_follows_one(folder, dcep, tmp_path):
    assert dcep("view", folder, "--event", "0:170", "--out", tmp_path / "page.html")[0]


def test_damage_is_named_and_costs_no_other_column(folder, tmp_path):
    edit(
        own := copy(folder, tmp_path),
        "windows",
        lambda rows: rows.with_columns(pl.col("last_position") + 999),
    )
    assert Archive(own).table("expected").select("end_ns").collect().height
    with pytest.raises(InputError, match="does not fit the table windows"):
        Archive(own).table("expected").collect()


def test_the_log_grows_with_the_readings():
    def ids(seconds):
        run = tables("query.text=avg(A.value, 1h) > 0 reuse", *FAST, f"workload.duration_s={seconds}")
        listed = sum(run[name][columns[0]].list.len().sum() for name, (_, columns) in LISTS.items())
        return listed, run["windows"].height + run["window_readings"].height

    short = 3 * 128 * 129 // 2
    assert [ids(20), ids(80)] == [(short, 3 * (2 * count - 128)) for count in (200, 800)]


@pytest.mark.parametrize(
    "query",
    [
        "avg(A.value, 14s) > 49 reuse",
        "max(A.value, 130) > 0 as a -> B as b where a.value < b.value + 95 within 15s select last reuse",
        "avg(A.value, 14s) > 45 | avg(B.value, 14s) > 45 reuse",
    ],
)
def test_a_lossy_run_is_as_if_they_were_spelled_out(monkeypatch, query):
    overrides = f"query.text={query}", *FAST, "workload.duration_s=26", *CRASH
    named = tables(*overrides)
    monkeypatch.setattr("dcep.cep.matchers.leaves.LONG", 10**6)
    plain = tables(*overrides)
    assert named["windows"].height and not plain["windows"].height
    assert metrics(named) == metrics(plain) and metrics(named)["false_positives"]
    for name in LISTS:
        assert whole(named, name).equals(whole(plain, name)), name
    (explanation,) = explain(log_of(named, *overrides)).values()
    monkeypatch.setattr("dcep.core.ids.LONG", 10**6)
    (expected,) = explain(log_of(plain, *overrides)).values()
    assert not faults(metrics(named), explanation)
    assert all(map(pl.DataFrame.equals, explanation, expected))


def test_format_3_opens_whole_and_verifies():
    archive = Archive(OLD / "windows.zip")
    assert archive.version == 3 and archive.table("windows").collect().is_empty()
    assert archive.table("expected").collect()["readings"].list.len().max() == 142
    assert "the same rows" in findings(OLD / "windows.zip", "ok", rerun=1)["rerun"]
    assert "the same metrics" in findings(OLD / "summary.zip", "ok", rerun=1)["rerun"]


def test_the_limit_on_matches_counts_all_queries(monkeypatch):
    overrides = "query.text=A -> B within 9s select each reuse", *FAST, "workload.duration_s=2"
    monkeypatch.setattr("dcep.cep.limits.MAX_MATCHES", 500)
    assert 2 * 170 < tables(*overrides, "queries.copies=1")["expected"].height < 500
    with pytest.raises(InputError, match="with 3 of the run's queries, it finds more than 500 matches"):
        tables(*overrides, "queries.copies=8")

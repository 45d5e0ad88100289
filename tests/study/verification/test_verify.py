import json

import polars as pl
import pytest

from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from tests.archives import (
    build,
    copy,
    edit,
    edit_manifest,
    findings,
    forge,
    in_row,
    with_config,
)
from tests.study.experiments.test_experiments import SMALL, conduct

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(mine, tmp_path):
    return copy(mine, tmp_path)


def first_run(folder):
    return Archive(folder).summary("runs")["run_id"][0]


def as_other_code(folder):
    edit_manifest(folder, lambda manifest: manifest["code"].update(simulator_digest="other"))


def test_an_honest_archive_passes_and_is_left_as_it_was(mine, dcep):
    before = {path: path.stat().st_mtime_ns for path in mine.rglob("*")}
    done, out, _ = dcep("verify", mine, "--rerun", 2, "--json")
    found = [(finding["status"], finding["check"]) for finding in json.loads(out)["findings"]]
    checks = ["tables", "run digests", "configs", "metrics", "claims", "rerun", "rerun"]
    assert done and found == [*(("ok", check) for check in checks), ("unchecked", "rerun")]
    assert {path: path.stat().st_mtime_ns for path in mine.rglob("*")} == before


def test_an_edit_to_any_table_fails(folder):
    tables = [name for name, table in Archive(folder).manifest["tables"].items() if table["rows"]]
    for name in tables:
        columns = Archive(folder).table(name).collect_schema().names()[1:]
        edit(folder, name, in_row(0, **dict.fromkeys(columns)))
    wrong = findings(folder, "failed")["tables"]
    assert len(tables) > 15 and [name for name in tables if f"/{name}" not in wrong] == []


@pytest.mark.parametrize(
    ("table", "change", "check", "detail"),
    [
        ("metrics", in_row(3, delivery_ratio=0.123), "metrics", "row 3 differs in delivery_ratio"),
        ("messages", in_row(0, bytes=1), "metrics", "overhead_bytes"),
        ("messages", lambda rows: rows.slice(1), "metrics", "overhead_messages"),
        ("notifications", in_row(0, time_ns=10**13), "metrics", "delay_mean_s"),
        ("metrics", lambda rows: rows.slice(1), "tables", "other runs"),
        ("readings", lambda rows: rows.reverse(), "tables", "in its order"),
        ("links", lambda rows: rows.rename({"a": "b", "b": "a"}), "tables", "expected the column a"),
        ("links", lambda rows: rows.cast({"a": pl.Int64}), "tables", "expected the column a, of Int32"),
        ("runs", in_row(0, placement="heuristic"), "configs", "'centralized' in its config"),
        ("runs", with_config(lambda config: config.update(buffer_s=7)), "configs", "have the id"),
        ("runs", in_row(0, config="{"), "configs", "not complete JSON"),
        ("sweeps", lambda rows: rows.slice(1), "tables", "other runs"),
        ("sweeps", in_row(0, variant="outlier"), "claims", "measured"),
    ],
)
def test_repaired_digests_do_not_hide_an_edit(folder, table, change, check, detail):
    forge(folder, table, change)
    failed = findings(folder, "failed", until=check)
    assert detail in failed[check] and "its digest" not in "".join(failed.values())


def test_an_edit_that_moves_no_metric_is_found_by_the_rerun(folder, dcep, monkeypatch):
    monkeypatch.setattr("dcep.analysis.wording.WINDOW_ROWS", 4)
    true = Archive(folder).table("messages").collect()["end_ns"][9]
    forge(folder, "messages", in_row(9, end_ns=true + 1))
    assert dcep("verify", folder)[0]
    done, out, _ = dcep("verify", folder, "--run", first_run(folder))
    assert not done and "messages: row 9 differs in end_ns" in out
    assert out.index(f"end_ns={true + 1}") < out.index(f"end_ns={true} ")


def test_a_row_that_was_dropped_at_the_end(folder):
    run_id = Archive(folder).summary("runs")["run_id"][-1]
    forge(folder, "links", lambda rows: rows.head(-1))
    assert "stored:     no such row" in findings(folder, "failed", run_ids=[run_id])["rerun"]


def test_a_forged_summary_is_found_by_the_rerun(mine, tmp_path):
    pack(Archive(mine), tmp_path / "summary", logs=False)
    forge(tmp_path / "summary", "metrics", in_row(0, overhead_bytes=1))
    assert findings(tmp_path / "summary", "failed") == {}
    assert "overhead_bytes" in findings(tmp_path / "summary", "failed", run_ids=[first_run(mine)])["rerun"]


def test_totals_in_place_of_hops(tmp_path):
    folder = build(tmp_path / "totals", "log.level=metrics")
    assert findings(folder, "ok", rerun=1).keys() >= {"metrics", "rerun"}
    forge(folder, "traffic", in_row(0, bytes=1))
    assert "overhead_bytes" in findings(folder, "failed")["metrics"]


def test_each_query_is_held_to_the_log(many, tmp_path):
    assert findings(many, "ok", rerun=1).keys() >= {"configs", "metrics", "rerun"}
    folder = copy(many, tmp_path)
    forge(folder, "query_metrics", in_row(1, delivery_ratio=0.123))
    assert "query_metrics.parquet: row 1 differs in delivery_ratio" in findings(folder, "failed")["metrics"]
    pack(Archive(folder), tmp_path / "summary", logs=False)
    assert "query_metrics" in findings(tmp_path / "summary", "failed", run_ids=[first_run(many)])["rerun"]


def test_an_edited_verdict(folder):
    claims = pl.read_csv(folder / "claims.csv")
    claims.with_columns(verdict=pl.lit("not_reproduced")).write_csv(folder / "claims.csv")
    assert "differs in verdict" in findings(folder, "failed")["claims"]


def test_posing_as_a_study_without_a_log_spares_no_check(folder):
    forge(folder, "metrics", in_row(0, duplicates=5))
    (folder / "study.json").write_text('{"kind": "ns3_validation"}')
    assert "differs in duplicates" in findings(folder, "failed")["metrics"]


def test_batches_change_nothing(folder, monkeypatch):
    monkeypatch.setattr("dcep.archive.runlog.BATCH_ROWS", 397)
    monkeypatch.setattr("dcep.study.verification.metrics.BATCH_ROWS", 6000)
    assert findings(folder, "failed") == {}
    forge(folder, "metrics", in_row(11, duplicates=5))
    assert "counted from run" in findings(folder, "failed")["metrics"]


def test_posing_as_other_code_excuses_no_missing_table_or_column(folder):
    as_other_code(folder)
    forge(folder, "trajectories", lambda rows: rows.drop("y_m"))
    edit_manifest(folder, lambda manifest: manifest["tables"].pop("notifications"))
    wrong = findings(folder, "failed")["tables"]
    assert "has no table 'notifications'" in wrong and "expected the column y_m" in wrong


def test_another_versions_columns_and_tables(folder):
    as_other_code(folder)
    forge(folder, "trajectories", lambda rows: rows.with_columns(quality=0.5))
    forge(folder, "metrics", lambda rows: rows.drop("late_events").with_columns(joules=1.0))
    assert findings(folder, "failed", rerun=1) == {}
    assert "joules" in findings(folder, "unchecked")["metrics"]


@pytest.mark.parametrize("other_code", [False, True])
@pytest.mark.parametrize("part", [{"_target_": "os.mkdir", "path": "ran"}, {"kind": "..cli.main"}])
def test_a_config_builds_only_what_is_installed(folder, monkeypatch, tmp_path, part, other_code):
    monkeypatch.chdir(tmp_path)
    forge(folder, "runs", with_config(lambda config: config["placement"].update(part)))
    if other_code:
        as_other_code(folder)
    failed = findings(folder, "failed", rerun=1)
    assert "cannot be simulated here" in failed["rerun"] and ("configs" in failed) != other_code
    assert not (tmp_path / "ran").exists()


def test_an_interpolation_stays_text(folder, monkeypatch):
    monkeypatch.setenv("ROUNDS", "2")
    forge(folder, "runs", with_config(lambda config: config["workload"].update(rounds="${oc.env:ROUNDS}")))
    assert "found '${oc.env:ROUNDS}'" in findings(folder, "failed", rerun=1)["rerun"]


@pytest.mark.usefixtures("without_figures")
def test_the_scalability_study(tmp_path, dcep):
    experiment, archive = conduct(tmp_path, "scalability", *SMALL)
    experiment.review(archive.folder)
    assert findings(archive.folder, "ok", rerun=3).keys() >= {"configs", "metrics", "claims", "rerun"}
    pack(archive, tmp_path / "summary.zip", logs=False, figures=False)
    compared = json.loads(dcep("compare", archive.folder, tmp_path / "summary.zip", "--json")[1])
    assert compared["pairs"] == compared["equal_pairs"] == archive.manifest["tables"]["runs"]["rows"]
    archive.timings().with_columns(pl.col("cpu_s") ** 2).write_csv(archive.folder / "timings.csv")
    assert list(findings(archive.folder, "failed", rerun=3)) == ["claims"]


def test_the_ns3_study(tmp_path, dcep):
    _, archive = conduct(tmp_path, "ns3_validation", "cases=[load_1mbps]", "seeds=2")
    pack(archive, tmp_path / "pack")
    assert findings(tmp_path / "pack", "ok", rerun=5)["rerun"].count("the same rows") == 2
    compared = json.loads(dcep("compare", tmp_path / "pack", "--across", "simulator=ns-3,dcep", "--json")[1])
    assert compared["pairs"] == 2 and compared["results"][0]["metric"] == "delivery_ratio"
    forge(tmp_path / "pack", "metrics", in_row(1, olsr_bytes=1))
    assert "differs in olsr_bytes" in findings(tmp_path / "pack", "failed", rerun=2)["rerun"]

import json
import re
import shlex
import shutil

import polars as pl
import pytest

from dcep.analysis import losses
from dcep.analysis.overview import write_overview
from dcep.analysis.results import Results
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.study.single import run_once
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

CRASH = "faults.scripted=[{kind:crash,node:1,at_s:0,for_s:30}]"
RUN = ["network=ideal", "scenario=lm_hd_chain", "query.text=A -> B within 9s", "scenario.nodes=5"]
RUN += [
    "workload=poisson",
    "workload.duration_s=60",
    "workload.period_s=2",
    "linger_s=null",
    "buffer_s=inf",
    CRASH,
]


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explain") / "run"
    return folder, run_once(RUN, folder)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The source of A is down for half the time."""
    claim = {"statistic": "mean", "metric": "delivery_ratio", "section": "1", "sweep": "all"}
    plain = {
        "title": "<b>Crashes</b>",
        "sweeps": {"all": {"overrides": [*RUN, "placement=centralized,optimal", "seed=1,2"]}},
        "claims": [
            {"claim": "All arrive", "published": 1.0, "of": {"placement": "centralized"}, **claim},
            {
                "claim": "Some arrive",
                "published": 0.5,
                "tolerance": 0.49,
                "of": {"placement": "centralized"},
                **claim,
            },
        ],
    }
    return analysed(tmp_path_factory.mktemp("results") / "crashes #1", plain)


def test_json_accounts_for_the_metrics(dcep, single):
    folder, metrics = single
    done, out, _ = dcep("explain", folder, "--json")
    found = json.loads(out)
    assert done and found["run_id"] == metrics["run_id"]
    assert len(found["missed"]) == metrics["expected"] - metrics["true_positives"] > 0
    assert {each["root_cause"] for each in found["missed"]} == {"node_down"}
    assert [len(found[key]) for key in ("false_positives", "duplicates", "delays")] == [
        metrics[key] for key in ("false_positives", "duplicates", "true_positives")
    ]


def test_text_counts_each_cause_and_can_list_every_event(dcep, single):
    folder, metrics = single
    brief, every = dcep("explain", folder)[1], dcep("explain", folder, "--all")[1]
    assert f"{metrics['true_positives']} of {metrics['expected']} expected events were notified" in brief
    assert "node_down: a node was down" in brief and "critical path" in brief
    wrong = metrics["expected"] - metrics["true_positives"] + metrics["false_positives"]
    assert brief.count("  - ") < every.count("  - ") == wrong


def test_a_zip_explains_as_its_folder_does(dcep, single, tmp_path):
    pack(Archive(single[0]), tmp_path / "run.zip")
    assert dcep("explain", tmp_path / "run.zip", "--json") == dcep("explain", single[0], "--json")


def test_a_run_is_chosen_by_its_id_or_its_start(dcep, study):
    ids = Archive(study).summary("runs")["run_id"].to_list()
    assert json.loads(dcep("explain", study, ids[2][:8].upper(), "--json")[1])["run_id"] == ids[2]
    done, _, err = dcep("explain", study)
    assert not done and "has 4 runs" in err and ids[0] in err
    done, _, err = dcep("explain", study, "x" + ids[3][1:])
    assert not done and f"the nearest are {ids[3]}" in err


@pytest.mark.parametrize("lacking", ["level", "summary"])
def test_an_archive_without_messages_gives_the_command_that_makes_them(dcep, single, tmp_path, lacking):
    if lacking == "level":
        run_once([*RUN, "log.level=metrics"], tmp_path / "bare")
    else:
        pack(Archive(single[0]), tmp_path / "bare", logs=False)
    done, _, err = dcep("explain", tmp_path / "bare")
    assert not done and "no message rows" in err
    assert dcep(*shlex.split(err.splitlines()[-1])[1:-1], tmp_path / "again")[0]
    assert dcep("explain", tmp_path / "again", "--json")[1] == dcep("explain", single[0], "--json")[1]


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("events", pl.col("inputs").list.eval(pl.element() + 10**6), "do not fit together"),
        ("expected", pl.col("readings").list.eval(pl.element() + 10**6), "do not fit together"),
        ("operators", pl.col("operator_id").alias("parent_id"), "do not fit together"),
        ("discards", pl.col("node").cast(pl.String), "expected a column node"),
    ],
)
def test_forged_tables_end_without_a_traceback(dcep, single, tmp_path, table, change, message):
    path = shutil.copytree(single[0], tmp_path / "forged") / f"{table}.parquet"
    pl.read_parquet(path).with_columns(change).write_parquet(path)
    done, _, err = dcep("explain", path.parent)
    assert not done and message in err


def test_a_study_counts_every_miss_once(study):
    counted = pl.read_csv(study / "losses.csv", schema_overrides={"run_id": pl.String})
    missed = Archive(study).summary("metrics").select("run_id", pl.col("expected") - pl.col("true_positives"))
    assert dict(counted.group_by("run_id").agg(pl.col("missed").sum()).rows()) == dict(missed.rows())


def test_the_losses_are_the_same_on_several_cores(study, tmp_path, monkeypatch):
    monkeypatch.setattr(losses, "BATCH_ROWS", 1)  # a batch for each run
    monkeypatch.setattr(losses, "LEAST_BATCHES", 1)
    (copy := shutil.copytree(study, tmp_path / "copy") / "losses.csv").unlink()
    losses.write_losses(Results(copy.parent), cores=2)
    assert copy.read_text() == (study / "losses.csv").read_text()


def test_a_policys_losses_and_its_delivery_add_up_to_one(study):
    shares = pl.read_csv(study / "figures" / "losses_by_cause.csv")
    runs = Archive(study).summary("runs").join(Archive(study).summary("metrics"), on="run_id")
    for policy, shown in ("centralized", "centralized"), ("optimal", "optimal (oracle)"):
        for by in "cause", "root_cause":
            lost = shares.filter(placement=shown, metric=by)["mean"].sum()
            assert lost + runs.filter(placement=policy)["delivery_ratio"].mean() == pytest.approx(1)


def test_an_unreproduced_claim_links_to_its_losses_from_the_report_and_the_index(study):
    (study.parent / "unfinished").mkdir()
    (study.parent / "unfinished" / "report.html").touch()
    write_overview(study.parent)
    report, index = (study / "report.html").read_text(), (study.parent / "index.html").read_text()
    (anchor,) = re.findall(r'href="#([\w-]+)">evidence', report)
    evidence = report.partition(f'id="{anchor}"')[2].partition("</table>")[0]
    assert "All arrive" in evidence and "a node was down" in evidence
    assert re.findall(r'href="([^"]*#[^"]*)"', index) == [f"crashes%20%231/report.html#{anchor}"]
    assert "&lt;b&gt;Crashes" in index and "<b>Crashes" not in index and "unfinished" not in index

"""Archives that earlier releases wrote: see the make.sh in their folders."""

import json
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import dcep as package
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.study.definition import Request, load_study
from dcep.study.plan import plan_study
from dcep.study.project import create_project
from dcep.study.reading import logged_run
from tests.archives import findings
from tests.support import config

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).with_name("release_1")
WHOLE = ["sweep", "ranges", "proximity"]


def old(name):
    return FOLDER / f"{name}.zip"


@pytest.mark.parametrize("name", WHOLE)
def test_every_table_opens_whole(name):
    archive = Archive(old(name))
    assert (archive.version, archive.manifest["code"]["simulator_digest"]) == (1, "4f5ff0d19870a9a2")
    for table in set(archive.names) - {"traffic"}:
        assert package.read(old(name), table).collect().height == archive.rows(table)
    hops = package.read(old(name), "messages").filter(pl.col("attempts") > 0).collect()
    assert hops["bytes"].sum() == package.read(old(name)).collect()["overhead_bytes"].sum() > 0


@pytest.mark.parametrize("name", WHOLE)
def test_it_verifies_and_gives_its_rows_again(dcep, name):
    done, out, _ = dcep("verify", old(name), "--rerun", 4, "--json")
    passed = [finding["check"] for finding in json.loads(out)["findings"] if finding["status"] == "ok"]
    assert done and set(passed) >= {"tables", "run digests", "configs", "files", "metrics"}, out
    assert passed.count("rerun") == Archive(old(name)).rows("runs") and ("claims" in passed) == (
        name == "sweep"
    )


@pytest.mark.parametrize("name", ["gap", "readings"])
def test_it_reads_its_traces_as_it_did(name):
    """It moved a relay straight across its gap, took -200 for a reading, and put readings 5 s apart."""
    assert "gives the same metrics" in findings(old(name), "ok", rerun=1, input_folders=[FOLDER])["rerun"]


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        (
            "ranges",
            "mobile_query=reactive network=ideal mobile_query.consumers=2 mobile_query.start_s=10 "
            "workload.duration_s=40 transport=fixed_timer middleware.without_route=give_up "
            "middleware.placement_patience_s=null",
        ),
        ("proximity", "proximity=warning network=radio proximity.duration_s=3"),
    ],
)
def test_a_run_pairs_with_todays_although_their_ids_differ(dcep, tmp_path, name, overrides):
    assert dcep("run", *overrides.split(), "--out", tmp_path)[0]
    assert len({Archive(each).summary("runs")["run_id"].item() for each in (old(name), tmp_path)}) == 2
    found = json.loads(dcep("compare", old(name), tmp_path, "--json")[1])
    assert (found["pairs"], found["equal_pairs"], found["config"]) == (1, 1, {})


def test_its_sweep_is_compared_explained_and_replayed(dcep, tmp_path):
    compared = dcep("compare", old("sweep"), "--across", "placement", "--query-id", 1, "--json")[1]
    assert json.loads(compared)["pairs"] == 2
    run = Archive(old("sweep")).summary("metrics").row(0, named=True)
    found = json.loads(dcep("explain", old("sweep"), run["run_id"], "--json")[1])
    assert len(found["missed"]) + len(found["delays"]) == run["expected"] > 0
    assert dcep("view", old("sweep"), run["run_id"], "--out", tmp_path / "run.html")[0]


@pytest.mark.parametrize("path", [old("sweep"), FOLDER.with_name("release_2") / "unicast.zip"])
def test_its_runs_sent_no_requests(path):
    runs = package.read(path).collect()
    assert set(runs["request_bytes"]) == {0}
    means = package.summarise(path, metrics=["resent_messages", "request_messages"])
    assert means["mean"].null_count() == 0 and set(means.filter(metric="request_messages")["mean"]) == {0}


def test_its_study_file_plans_the_same_grid(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(tmp_path)
    shutil.copy(FOLDER / "study.yaml", "config/study/two.yaml")
    columns, runs = (
        plan_study(load_study(Request("two", "two"))).columns,
        Archive(old("sweep")).summary("runs"),
    )
    assert columns == runs.drop("run_id", "config", "digest").to_dict(as_series=False)


def test_protocols_of_format_2_still_unicast():
    path = FOLDER.with_name("release_2") / "unicast.zip"
    assert "gives the same metrics" in findings(path, "ok", rerun=1)["rerun"]
    with pytest.raises(InputError) as refusal:
        logged_run(Archive(path), None)
    words = [word for word in shlex.split(str(refusal.value).splitlines()[-1]) if "=" in word]
    policy = config(*words).placement.classes["lm_hd"].placement
    assert (policy.kind, policy.broadcast) == ("bellman_ford", False)


def test_mobility_aware_of_format_3_still_makes_second_journeys():
    path = FOLDER.with_name("release_3") / "journeys.zip"
    assert "gives the same metrics" in findings(path, "ok", rerun=1)["rerun"]

import json
import shutil

import polars as pl
import pytest

from dcep.analysis import statistics
from dcep.analysis.experiments import scalability
from dcep.analysis.statistics import POSITIVE
from dcep.archive.reader import Archive
from dcep.archive.writer import describe
from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.study.assemble import assemble_experiment
from dcep.study.definition import Request, load_experiment

SMALL = [
    "sweeps.brokers.brokers=[3,7]",
    "sweeps.events.events=[20,40]",
    "sweeps.operators.operators=[2,4]",
    *(f"sweeps.{name}.brokers=[2,4]" for name in ("wired", "wireless")),
    *(f"sweeps.{name}.events=20" for name in ("brokers", "operators", "wired", "wireless")),
    *(f"sweeps.{name}.repeats=2" for name in ("brokers", "events", "operators", "wired", "wireless")),
]


def conduct(folder, base, *overrides):
    experiment = load_experiment(Request("test", base, overrides))
    measured = [(job, folder / f"job{number}") for number, job in enumerate(experiment.jobs())]
    for job, path in measured:
        experiment.measure(job, path, folder / "tools")
    assemble_experiment(experiment, measured, folder / "archive")
    describe(experiment, folder / "archive")
    return experiment, Archive(folder / "archive")


@pytest.mark.slow
def test_the_scalability_study(tmp_path):
    experiment, archive = conduct(tmp_path / "first", "scalability", *SMALL)
    runs = archive.table("runs").join(archive.table("metrics"), on="run_id").collect()
    assert set(runs["delivery_ratio"]) == {1} and set(runs["duplicates"]) == {0}
    wired = runs.filter(network="wired")
    # As in the paper, the same events cross every link with CEP and without.
    assert wired["event_messages"].to_list() == ((wired["brokers"] + 1) * wired["events"]).to_list()
    assert (wired["ack_messages"] > 0).to_list() == wired["cep"].to_list()
    assert (wired["air_bytes"] == wired["overhead_bytes"] + 30 * wired["overhead_messages"]).all()
    assert set(runs.select("cep", "deployed").rows()) == {(True, 1), (False, None)}
    busiest = wired.filter("cep", operators=4)["run_id"].item()
    assert archive.table("events").filter(run_id=busiest, node=1).collect().height == 4 * 20

    experiment.review(archive.folder)
    assert pl.read_csv(archive.folder / "claims.csv")["seeds"].to_list() == [2] * 10
    assert (archive.folder / "report.html").read_text(encoding="utf-8").count("<img") == 10

    _, again = conduct(tmp_path / "second", "scalability", *SMALL)
    assert again.manifest == archive.manifest and not again.timings().equals(archive.timings())


@pytest.mark.parametrize(
    ("quantity", "expected"),
    [("exponent", 2), ("forwarding_exponent", 0), ("added_percent", 650), ("cpu_s", 15)],
)
def test_timing_quantities(quantity, expected):
    timings = pl.DataFrame({"brokers": [1, 2, 3, 4], "repeat": 1, "cep": [2.0, 8, 18, 32], "plain": 2.0})
    assert scalability.by_repeat(timings, quantity) == {1: pytest.approx(expected)}


def test_the_jackknife_of_a_mean_is_that_means_interval():
    values = [1.0, 4.0, 2.0, 9.0]
    assert statistics.jackknife(4, [(16 - value) / 3 for value in values]) == pytest.approx(
        statistics.mean(values, domain=POSITIVE)
    )


@pytest.mark.slow
def test_the_ns3_study_sees_a_disagreement(tmp_path):
    for name in "honest", "altered":
        shutil.copytree(SHIPPED_CASES / "wide15", tmp_path / "cases" / name)
    record = tmp_path / "cases" / "altered" / "ns3.json"
    runs = json.loads(record.read_text())["runs"]
    record.write_text(json.dumps({"runs": {n: run | {"delivery_ratio": 0.5} for n, run in runs.items()}}))
    experiment, archive = conduct(tmp_path, "ns3_validation", f"folder={tmp_path / 'cases'}", "seeds=3")
    experiment.review(archive.folder)
    claims = pl.read_csv(archive.folder / "claims.csv")
    failed = claims.filter(pl.col("verdict") != "reproduced")
    assert claims.height == 6 and set(failed["verdict"]) == {"not_reproduced"}
    assert [claim.split()[-1] for claim in failed["claim"]] == ["2.5", "(altered)"]
    figures = {path.stem for path in (archive.folder / "figures").glob("*.pdf")}
    assert figures == {"delivery", "delivery_by_source", "delay", "losses", "routing"}


@pytest.mark.parametrize(
    ("base", "override", "message"),
    [
        ("ns3_validation", "cases=[nothing]", "no case in .* matches 'nothing'"),
        ("ns3_validation", "seed=3", "seed: unknown key; did you mean seeds"),
        ("ns3_validation", "seeds=1,2", "cannot sweep"),
        ("scalability", "sweeps.brokers.brokers=[5,200000]", "sweeps.brokers.brokers: expected less than"),
        ("scalability", "sweeps.wireless.brokers=[5,20000]", "sweeps.wireless.*at most"),
        ("scalability", "sweeps.brokers.events=[1,2]", "just one of"),
    ],
)
def test_bad_input(base, override, message):
    with pytest.raises(InputError, match=message):
        load_experiment(Request("test", base, [override])).jobs()


@pytest.mark.slow
def test_a_chain_without_operators_is_explained_and_replayed(dcep, tmp_path):
    """By radio, a long chain's routes lapse now and then, and nothing resends a bare datagram."""
    _, archive = conduct(
        tmp_path, "scalability", *SMALL, "sweeps.wireless={brokers:[2,50],events:30,repeats:1}"
    )
    run_id = archive.summary("runs").filter(brokers=50, cep=False)["run_id"].item()
    dropped = archive.table("messages").filter(run_id=run_id, outcome="no_route").collect()
    missed = json.loads(dcep("explain", archive.folder, run_id, "--json")[1])["missed"]
    assert missed and [(each["cause"], each["message_id"], each["node"]) for each in missed] == [
        ("no_route", *each) for each in dropped.select("message_id", "sender").iter_rows()
    ]
    assert dcep("view", archive.folder, run_id, "--out", tmp_path / "run.html")[0]

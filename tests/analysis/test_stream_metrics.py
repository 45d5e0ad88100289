"""Percentiles, throughput, deadlines and load: against worked examples, and numpy on the raw log."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import dcep
from dcep.analysis import statistics
from dcep.analysis.claims import write_claims
from dcep.analysis.comparison import compare
from dcep.analysis.measures import FROM_THE_LOG, deadlines
from dcep.analysis.metrics import load
from dcep.analysis.percentiles import Observed, Pool
from dcep.analysis.reading import caveats
from dcep.analysis.results import Results
from dcep.analysis.samples import at_least, events_of, mean_of
from dcep.analysis.statistics import POSITIVE
from dcep.archive.digest import frame_digest
from dcep.archive.pack import pack
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.study.stopping import widest_intervals
from dcep.study.verification.verify import verify
from tests.analysis.percentile_coverage import coverage
from tests.analysis.studies import archived
from tests.analysis.test_metrics import log, table
from tests.support import metrics

RELEASES = Path(__file__).parents[1] / "archive"


def notified(delays_s, **others):
    ids = {"query_id": [0] * len(delays_s), "expected_id": range(len(delays_s))}
    times = {"time_ns": [round(delay * 10**9) for delay in delays_s]}
    return log(expected=ids | {"end_ns": [0] * len(delays_s)}, notifications=ids | times, **others)


def test_a_runs_percentiles_and_throughput_worked_by_hand():
    phases = {"readings_ns": [10**10], "drain_ns": [26 * 10**10]}
    found = metrics(notified(range(500, 0, -1), phases=phases))
    names = "delay_p50_s", "delay_p95_s", "delay_p99_s", "throughput_hz"
    assert [found[name] for name in names] == [250.5, 475.05, 495.01, 2]
    assert metrics(notified(range(499)))["delay_p99_s"] is None
    assert [metrics(notified(range(count)))["delay_p50_s"] for count in (9, 10)] == [None, 4.5]


def test_load_worked_by_hand():
    tables = log(
        nodes={"node": [0, 1, 2]},
        air={"node": [0, 1, 2], "bytes": [3 * 10**9, 10**9, 0]},
        messages={"sender": [0, 0, 0, 1], "bytes": [5, 7, 9, 11], "attempts": [1, 3, 0, 1]}
        | {"kind": ["event", "ack", "event", "beacon"]},
        hosts=table("node query_id operator_id", (1, 0, 0), (1, 0, 0), (1, 1, 0)),
        events={"node": [1, 1, 2]},
    )
    assert [metrics(tables)[name] for name in ("load_max_bytes", "load_fairness")] == [3 * 10**9, 16 / 30]

    def by_node(*columns):
        rows = load.by_node(lambda name: tables[name].lazy().with_columns(run_id=pl.lit("run")))
        return rows.select(columns).collect().rows()

    assert by_node("overhead_messages", "overhead_bytes", "operators", "events") == [
        *((2, 12, 0, 0), (0, 0, 2, 2), (0, 0, 0, 1))
    ]
    tables["traffic"] = tables["traffic"].clear(1)  # as with log.level=metrics
    assert by_node("overhead_bytes") == [(None,)] * 3


def seeds_of(groups, percent=50):
    return {seed: Observed(np.array(events, float), percent) for seed, events in enumerate(groups)}


def test_a_pool_is_numpys_with_and_without_each_seed():
    rng = np.random.default_rng(1)
    for percent in (50, 95, 99) * 10:
        groups = [rng.integers(0, 30, rng.integers(1, 40)) for _ in range(4)]
        pool = Pool(list(seeds_of(groups, percent).values()))
        rests = [np.concatenate(groups[:seed] + groups[seed + 1 :]) for seed in range(4)]
        assert pool.value == pytest.approx(np.percentile(np.concatenate(groups), percent))
        assert pool.without_each() == pytest.approx([np.percentile(rest, percent) for rest in rests])


def test_events_are_pooled_and_not_their_percentiles():
    fast, slow = seeds_of([[1] * 8, [2] * 2, [90] * 2]), seeds_of([[3] * 8, [6] * 2, [270] * 2])
    assert statistics.mean(list(fast.values())).value == 1  # where the seeds' medians have a mean of 31
    assert (statistics.difference(slow, fast).value, statistics.ratio(slow, fast).value) == (2, 3)
    assert statistics.contrast([slow, slow], [fast, fast], 1, POSITIVE).value == 4
    few = seeds_of([[1] * 5, [2] * 4])
    assert statistics.mean(list(few.values())).value is statistics.ratio(slow, few).value is None
    assert statistics.mean([*seeds_of([range(11)]).values()]) == (5, None, None, 1)


def test_only_a_certain_percentile_has_no_width():
    same, zeros = seeds_of([range(11)] * 3), seeds_of([[0] * 11] * 3)
    exact = POSITIVE._replace(exact=True)
    assert statistics.mean(list(same.values()), domain=exact)[:3] == (5, 5, 5)
    _, low, high, _ = statistics.mean(list(same.values()))
    assert 0 < low < 5 < high
    assert statistics.difference(same, same, domain=exact)[:3] == (0, 0, 0)
    assert statistics.mean(list(zeros.values())).value == statistics.ratio(zeros, same).value == 0
    assert statistics.ratio(same, zeros).value is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["percentile", "difference"])
def test_intervals_cover_where_seeds_differ(kind):
    assert coverage(kind, "seeds differ most", 95, 10, 100) >= 92


def test_a_deadline_is_read_from_its_name():
    names = ["delivered_within_0.29s", "delivered_within_250ms", "delivered_within_2", "delivered_within_-1s"]
    assert [each.deadline_ns for each in deadlines(names).values()] == [290_000_000, 250_000_000]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    claim = {"claim": "Slower", "sweep": "sweep", "metric": "delay_p95_s", "statistic": "ratio"}
    claim |= {"direction": "above", "of": {"placement": "heuristic"}, "against": {"placement": "centralized"}}
    overrides = ["network=ideal", "query.text=A & B", "workload=poisson", "workload.duration_s=60"]
    overrides += ["processing.event_s=0.2", "placement=centralized,heuristic", "seed=1,2,3"]
    plain = {"title": "Tails", "overrides": overrides, "claims": [claim, claim | {"metric": "delay_mean_s"}]}
    folder = archived(tmp_path_factory.mktemp("tails"), plain)
    write_claims(Results(folder))
    return folder


def raw_delays(archive, **keys):
    """By run, in seconds, with the number of events that were due."""
    rows = {name: Archive(archive).table(name).collect() for name in ("runs", "expected", "notifications")}
    for run_id in (rows["runs"].filter(**keys) if keys else rows["runs"])["run_id"]:
        due = rows["expected"].filter(run_id=run_id).rows_by_key(["query_id", "expected_id"], named=True)
        came = (
            rows["notifications"].filter(run_id=run_id).rows_by_key(["query_id", "expected_id"], named=True)
        )
        arrived = (key for key in due if key in came)
        yield [(min(n["time_ns"] for n in came[k]) - due[k][0]["end_ns"]) / 1e9 for k in arrived], len(due)


def pooled(archive, percent, **keys):
    return np.percentile(np.concatenate([delays for delays, _ in raw_delays(archive, **keys)]), percent)


def passes(archive):
    findings = list(verify(Archive(archive)))
    assert not [each for each in findings if each.status == "failed"]
    return " ".join(each.detail for each in findings)


@pytest.mark.slow
def test_tables_claims_and_comparisons_pool_alike(study):
    first, second = (pooled(study, 95, placement=name) for name in ("centralized", "heuristic"))
    assert dcep.summarise(study, ["delay_p95_s"])["mean"].to_list() == pytest.approx([first, second])
    assert pl.read_csv(study / "claims.csv")["measured"][0] == pytest.approx(second / first)
    archive, across = Archive(study), [("placement", ["centralized", "heuristic"])]
    (found,) = compare(archive, archive, across, metrics=["delay_p95_s"]).results
    assert (found.a, found.b, found.difference.value) == pytest.approx((first, second, second - first))
    assert "2 measured and judged again" in passes(study)

    without = Results(study)
    assert "delay_p50_s" not in without.runs()
    results = without.including(["delay_p50_s", "delay_p99_s"])
    assert "delay_p50_s" not in without.runs()
    runs = results.runs().filter(placement="heuristic")
    assert mean_of(runs, "delay_p50_s").value == pytest.approx(pooled(study, 50, placement="heuristic"))
    assert np.percentile(results.delays_in(runs)["delay_s"], 95) == pytest.approx(second)
    assert results.loads_in(runs)["overhead_bytes"].sum() == runs["overhead_bytes"].sum()
    assert mean_of(runs, "delay_p99_s").value is None and "too few" in events_of(runs, "delay_p99_s").remark()
    assert "too few events" in dcep.summarise(study, ["delay_p99_s"], wide=True)["delay_p99_s"][0]


def test_a_percentile_without_an_upper_end_is_no_lower_bound():
    seeds = [
        Observed(np.full(count, delay), 50) for count, delay in ((20, 0.001), (15, 60), (15, 60), (15, 0.001))
    ]
    estimate = statistics.mean(seeds)
    assert estimate.high == np.inf and at_least(estimate, "delay_p50_s") == ""
    assert at_least(estimate, "network_lifetime_s") == "≥ "


@pytest.mark.slow
def test_a_summary_says_that_it_cannot_pool(study, tmp_path, capsys):
    pack(Archive(study), summary := tmp_path / "summary", logs=False)
    found = dcep.summarise(summary, ["delay_p95_s", "delivered_within_1s"])
    assert found["mean"].count() == 0 and "was packed as a summary" in capsys.readouterr().err
    with pytest.raises(InputError, match="so it has no delay_p50_s"):
        Results(summary).including(["delay_p50_s"])
    assert "1 that need the log" in passes(summary)


@pytest.mark.slow
def test_a_stopping_rule_waits_for_enough_events(study):
    widths = {
        name: widest_intervals(name, {"sweep": []}, study).measured
        for name in ("delay_p50_s", "delay_p99_s", "delivered_within_0.3s")
    }
    assert widths.pop("delay_p99_s") == np.inf and all(0 < width < np.inf for width in widths.values())


def rewrite(folder, name, frame):
    frame.write_parquet(folder / f"{name}.parquet")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["tables"][name]["digest"] = frame_digest(frame)
    (folder / "manifest.json").write_text(json.dumps(manifest))


@pytest.mark.slow
def test_an_archive_without_these_columns_gets_them_and_verifies(study, tmp_path):
    earlier = shutil.copytree(study, tmp_path / "earlier")
    for name in "metrics", "query_metrics":
        rewrite(earlier, name, Archive(study).summary(name).drop(FROM_THE_LOG, strict=False))
        now, then = (dcep.read(each, name).collect() for each in (study, earlier))
        assert then.select(now.columns).equals(now) and now["throughput_hz"].min() > 0
    claims = pl.read_csv(earlier / "claims.csv")
    claims.with_columns(measured=pl.Series([7, claims["measured"][1]], strict=False)).write_csv(
        earlier / "claims.csv"
    )
    assert "1 that took the mean of the runs' percentiles" in passes(earlier)
    assert any("Run the study again to pool" in note for note in caveats(Archive(earlier), []))

    # A plug-in had the name before dcep did.
    rewrite(earlier, "metrics", Archive(earlier).summary("metrics").with_columns(delay_p99_s=7.0))
    about = {"label": "Mine", "lower": None, "upper": None, "cost": False, "digest": "", "failures": 0}
    manifest = Archive(earlier).manifest | {"metrics": {"delay_p99_s": about}}
    (earlier / "manifest.json").write_text(json.dumps(manifest))
    assert dcep.summarise(earlier, ["delay_p99_s"])["mean"].to_list() == [7, 7] and passes(earlier)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["release_1/sweep.zip", "release_1/ranges.zip"])
def test_a_release_has_deadlines_over_what_was_due(name):
    runs = list(raw_delays(RELEASES / name))
    deadline = round(float(np.median([delay for delays, _ in runs for delay in delays])), 6)
    shares = [sum(delay <= deadline for delay in delays) / due for delays, due in runs]
    found = dcep.summarise(RELEASES / name, [f"delivered_within_{deadline:f}s"], variant=None)
    assert (found["mean"] * found["seeds"]).sum() == pytest.approx(sum(shares))
    assert dcep.read(RELEASES / name, "delays", variant=None).collect().height == sum(len(d) for d, _ in runs)
    assert dcep.read(RELEASES / name).collect()["throughput_hz"].max() > 0


@pytest.mark.slow
def test_proximity_events_have_delays_too():
    path = RELEASES / "release_1/proximity.zip"
    true = Archive(path).table("deliveries").filter(verdict="true").collect()
    found = dcep.summarise(path, ["delay_p50_s", "delivered_within_1000s", "delivery_ratio"])["mean"]
    assert found[0] == pytest.approx(np.median(true["delay_ns"]) / 1e9) and found[1] == found[2]

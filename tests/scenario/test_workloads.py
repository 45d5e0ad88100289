import numpy as np
import pytest

from dcep.cep.reference import Reference
from dcep.core.units import SECOND
from dcep.errors import InputError
from tests.support import QUERIES, config, metrics, tables


def drawn(*overrides, seed=1):
    run = config(*overrides)
    return run.workload.readings(run.demand, seed, 0)


def times_s(readings, stream="A"):
    return np.array([reading.time_ns / SECOND for reading in readings if reading.stream == stream])


@pytest.mark.parametrize(
    ("query", "count", "round_s"),
    list(zip(QUERIES, (20, 200, 60, 600, 20, 40), (2, 40, 2, 60, 2, 2), strict=True)),
)
def test_a_named_query_matches_once_a_round(query, count, round_s):
    run = config(f"query={query}", "workload.rounds=5")
    readings = run.workload.readings(run.demand, seed=1, start_ns=0)
    last = 0 if round_s == 2 else round_s - 1
    assert len(readings) == count
    assert [event.end_ns // SECOND for event in Reference(run.query.tree, readings).events] == [
        last + number * round_s for number in range(5)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "A",
        "A[value == 7] & B[value < -1e30]",
        "A[value > 1 and value < 1.001]{3} -> B | C{2}",
        "A{2} & (B -> C -> D)",
        "A -> !C -> B",
        "A -> B+ -> C",
    ],
)
def test_so_does_any_other(text):
    run = config(f"query.text={text}", "workload.rounds=7")
    assert len(Reference(run.query.tree, run.workload.readings(run.demand, 1, 0)).events) == 7


def test_the_periodic_workload():
    readings = drawn("workload=periodic", "workload.duration_s=500", "workload.period_s=0.5")
    assert len(readings) == len({reading.time_ns for reading in readings}) == 2000
    assert np.diff(times_s(readings)) == pytest.approx(0.5)
    assert sum(reading.attributes["value"] > 30 for reading in readings) == 1400  # as they are stratified


def test_poisson_gaps_are_exponential():
    readings = drawn(
        "workload=poisson",
        "query.text=A | B",
        "workload.duration_s=5000",
        "workload.period_s_by_stream={A:0.25}",
    )
    gaps = np.diff(times_s(readings))
    assert (gaps.mean(), gaps.std(), np.median(gaps)) == pytest.approx(
        (0.25, 0.25, 0.25 * np.log(2)), rel=0.03
    )
    assert len(times_s(readings, "B")) == pytest.approx(5000, rel=0.05)


@pytest.mark.slow
def test_bursts_keep_the_mean_rate_and_have_the_dispersion_of_an_interrupted_poisson_process():
    times = times_s(drawn("workload=bursty", "query.text=A", "workload.duration_s=200000"))
    counts = np.bincount((times // 200).astype(int))
    rate, ending, beginning = 10, 1 / 2, 1 / 18  # of readings in a burst, and of bursts
    assert counts.mean() == pytest.approx(200, rel=0.04)
    assert counts.var() / counts.mean() == pytest.approx(
        1 + 2 * rate * ending / (ending + beginning) ** 2, rel=0.15
    )


def test_a_source_reads_the_same_whatever_else_is_read():
    def of_a(*overrides):
        readings = drawn("workload=poisson", *overrides)
        return [(each.time_ns, each.attributes["value"]) for each in readings if each.stream == "A"]

    assert of_a("query.text=A") == of_a("query.text=B -> A[id > 1]", "workload.attributes={id:{among:[1,2]}}")


def test_a_payload_is_charged_on_every_hop_of_its_events():
    common = "network=ideal", "query.text=A -> B", "placement=centralized"
    plain, heavy = tables(*common), tables(*common, "workload.payload_bytes={B:500}")
    events = heavy["messages"].filter(kind="event")
    assert set(events.select("origin", "bytes").iter_rows()) == {(1, 64), (2, 564)}
    assert (
        metrics(heavy)["event_bytes"] - metrics(plain)["event_bytes"] == 500 * events.filter(origin=2).height
    )


@pytest.mark.parametrize(("radius_m", "expected"), [(7.5, 30), (7.4, 0)])
def test_readings_are_located_at_their_sources(radius_m, expected):
    overrides = "scenario=lm_hd_chain", "network=ideal", "query.text=A <> B"  # 15 m apart
    assert metrics(tables(*overrides, f"workload.radius_m={radius_m}"))["true_positives"] == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["query.text=A -> Z"], "query: no source produces stream 'Z'"),
        (["query.text=A[id > 1]"], "no attribute 'id'"),
        (["query.text=A[id > 1]", "workload.attributes={id:{among:[x]}}"], "attributes.id: holds text"),
        (["workload.period_s_by_stream={Z:1}"], "period_s_by_stream: no source produces"),
        (["workload.payload_bytes=9999"], "fit into one frame"),
        (["workload.period_s=0.001", "workload.duration_s=9999"], "at most 2,000,000 readings"),
    ],
)
def test_what_cannot_be_read_is_refused_before_the_run(overrides, message):
    with pytest.raises(InputError, match=message):
        config("workload=poisson", *overrides)

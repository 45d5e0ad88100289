"""Runs that replay files."""

import math

import numpy as np
import polars as pl
import pytest

from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.traces import replay
from tests.support import config, metrics, tables, warnings_of

pytestmark = pytest.mark.slow

NOON = 1769428800  # 2026-01-26T12:00Z


@pytest.fixture
def buses(tmp_path):
    """West and east stand 200 m apart for 1,000 s; `late` is between them from 100 s to 300 s."""
    rows = [("west", 0, -300), ("west", 1000, -300), ("east", 1000, -100), ("east", 0, -100)]
    rows += [("late", 100, -210), ("late", 300, -190), ("far 9", 0, 9000), ("far 9", 500, 9000)]
    (tmp_path / "buses.csv").write_text(
        "node,time,x,y\n" + "".join(f"{n},{NOON + t},{x},-5\n" for n, t, x in rows)
    )
    return [
        f"scenario.trace={tmp_path / 'buses.csv'}",
        "scenario.range_m=120",
        "network=ideal",
        "query.text=A",
    ]


def links(run):
    label = run["nodes"]["label"].to_list()
    return [
        (label[a], label[b], up / SECOND, down and down / SECOND) for a, b, up, down in run["links"].rows()
    ]


def cast(*overrides):
    run = config(*overrides)
    roles = run.scenario.roles(run.seed)
    return (
        roles.labels,
        roles.labels[roles.sink],
        {s: roles.labels[node] for s, node in roles.sources.items()},
    )


def test_a_node_relays_only_while_it_is_there(buses):
    run = tables(
        *buses, "scenario.sink=west", "scenario.sources=[east]", "middleware.placement_patience_s=null"
    )
    assert links(run) == [("east", "late", 100, 300), ("late", "west", 100, 300)]
    assert 100 <= run["hosts"]["time_ns"].item() / SECOND <= 101.3
    assert run["trajectories"]["x_m"].null_count() > 0 and not run["trajectories"]["x_m"].is_nan().any()


@pytest.mark.parametrize("start", [NOON + 200, "2026-01-26T12:03:20", "'2026-01-26 13:03:20+01:00'"])
def test_a_window_and_a_speed_factor(buses, start):
    run = tables(*buses, f"scenario.start_s={start}", "scenario.speed_factor=4")
    assert links(run) == [("east", "late", 0, 25), ("late", "west", 0, 25)]
    frozen = tables(*buses, f"scenario.start_s={start}", f"scenario.end_s={NOON + 250}")
    assert [link[3] for link in links(frozen)] == [None, None]


def test_roles_go_to_the_nodes_that_are_there_longest(buses):
    assert cast(*buses) == (
        ("east", "far 9", "late", "west"),
        "east",
        {"A": "west", "B": "far 9", "C": "late"},
    )


def test_roles_do_not_depend_on_how_long_a_run_may_last(buses):
    assert cast(*buses, "scenario.drain_s=1") == cast(*buses, "workload.rounds=500") == cast(*buses)
    # Three are there for the first 400 s, and of those `far 9` leaves soonest.
    assert cast(*buses, "scenario.pick_over_s=400")[2]["A"] == "west"


def test_an_absent_sink_or_source_is_warned_of(buses):
    warnings = warnings_of(*buses, "scenario.sources=[late]", "workload.rounds=20")
    assert [text for text in warnings if "absent for" in text] == [
        "source A, node late, is absent for 70% of the subscription and readings"  # of 30 to 130 s
    ]


def test_roles_and_subsets_by_the_seed(buses):
    drawn = [cast(*buses, "scenario.pick=random", f"seed={seed}")[1] for seed in range(40)]
    assert set(drawn) == {"east", "far 9", "late", "west"}
    assert drawn == [
        cast(*buses, "scenario.pick=random", f"seed={s}", "placement=centralized")[1] for s in range(40)
    ]
    subsets = [
        [set(cast(*buses, "scenario.sink=late", f"scenario.nodes={n}", f"seed={s}")[0]) for n in (2, 3)]
        for s in range(20)
    ]
    assert (
        all({"late"} < small < large for small, large in subsets)
        and len({min(s - {"late"}) for s, _ in subsets}) == 3
    )
    assert cast(*buses, "scenario.nodes=[west]", "scenario.sources=[late]")[0] == ("late", "west")


def test_roles_at_fixed_points(buses):
    run = tables(
        *buses,
        "scenario.sink_at=[-400,-5]",
        "scenario.sources_at={A:[0,-5]}",
        "scenario.start_s=2026-01-26T12:02",
    )
    assert {link[:2] for link in links(run)} >= {("west", "(sink)"), ("east", "(source A)")}
    assert metrics(run)["delivery_ratio"] == 1 and run["messages"].filter(kind="event")["hop"].max() == 3


def test_a_fixed_point_on_the_globe(tmp_path):
    (tmp_path / "gps.csv").write_text(
        "id,time,lat,lon\na,0,60,10\na,900,60,10\nb,0,60.01,10\nb,900,60.01,10\n"
    )
    run = config(
        f"scenario.trace={tmp_path / 'gps.csv'}",
        "query.text=A",
        "scenario.sink_at={latitude:60,longitude:10.01}",
    )
    moves = run.scenario.movement(1, 900)
    assert math.dist(moves.position(0, 9), moves.position(2, 9)) == pytest.approx(1111.95 / 2, abs=0.1)


@pytest.fixture
def contacts(tmp_path):
    (tmp_path / "contacts.csv").write_text(
        "a,b,start,end\n7,20,1000,2000\n20,300,1000,1500\n7,300,1700,1700\n"
    )
    return [
        f"scenario.trace={tmp_path / 'contacts.csv'}",
        "scenario.sink=7",
        "scenario.sources=[300]",
        "query.text=A",
    ]


def test_contacts_drive_the_radio(contacts):
    run = tables(*contacts)
    assert links(run) == [("7", "20", 0, None), ("20", "300", 0, 500)]
    assert metrics(run)["delivery_ratio"] == 1 and set(run["messages"].filter(kind="event")["hop"]) == {0, 1}


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("scenario.sources_at={B:[0,0]}", "has no positions"),
        ("network.edge_loss=0.1", "needs positions"),
        ("scenario.start_s=2001", "scenario.start_s: .* runs from 1000 to 2000 s"),
        ("scenario.start_s=noon", "scenario.start_s: expected seconds or a time"),
        ("scenario.end_s=1000", "scenario.end_s: must come after"),
        ("scenario.end_s=5", "scenario.end_s: .* runs from"),
        ("scenario.sink=8", "scenario.sink: there is no node '8'; the nodes run from 7 to 300"),
        ("scenario.nodes=4", "scenario.nodes: expected 2 to 3"),
        ("scenario.nodes=1", "scenario.nodes: expected greater"),
        ("scenario.sink_at=[1,2]", "sink or sink_at"),
        ("scenario.format=hagle", "did you mean haggle"),
    ],
)
def test_bad_input(contacts, override, message):
    with pytest.raises(InputError, match=message):
        config(*contacts, override)


def test_a_run_that_outlasts_its_trace_is_warned_of(contacts):
    assert not any("ends" in warning for warning in warnings_of(*contacts))
    *_, short, silent = warnings_of(*contacts, "scenario.speed_factor=20")
    assert "ends 50 s into the run" in short and "node 300, has no contact" in silent


@pytest.fixture
def sensors(tmp_path):
    rows = [(0.1, 3, 20, 50), (0.3, 3, 31, 40), (0.3, 12, 35, 45), (10.4, 12, 36, 80), (20.4, 3, 33, 70)]
    text = "".join(f"{NOON + time},{mote},{heat},{damp}\n" for time, mote, heat, damp in rows)
    (tmp_path / "motes.csv").write_text("time,mote_id,temperature,humidity\n" + text)
    return [f"workload.trace={tmp_path / 'motes.csv'}", "network=ideal", "buffer_s=inf"]


def test_sensor_readings_as_the_workload(sensors):
    run = tables(
        *sensors, "query.text=A[temperature > 30] -> B[value > 60] within 10.1s", "workload.value=humidity"
    )
    readings = run["readings"].select((pl.col("time_ns") - 90 * SECOND) // 10**8, "stream", "value")
    assert readings.rows() == [(0, "A", 50), (2, "A", 40), (2, "B", 45), (103, "B", 80), (203, "A", 70)]
    assert run["attributes"]["value"].to_list() == [20, 31, 35, 36, 33]
    assert run["expected"]["readings"].to_list() == run["notifications"]["readings"].to_list() == [[1, 3]]


def test_a_window_of_readings_and_chosen_sensors(sensors):
    window = [f"workload.start_s={NOON + 0.2}", f"workload.end_s={NOON + 15}", "workload.speed_factor=2"]
    run = tables(*sensors, *window, "query.text=C", "workload.streams={C:12}")
    assert ((run["readings"]["time_ns"] - 90 * SECOND) / SECOND).to_list() == pytest.approx([0.05, 5.1])


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["query.text=A[value > 1]"], "workload.value: say which .*temperature, humidity"),
        (["query.text=A[temp > 1]"], "has no attribute 'temp'"),
        (["query.text=C"], "workload.streams: no sensor for stream 'C'"),
        (["query.text=A", "workload.value=light"], "workload.value: no column"),
    ],
)
def test_bad_readings(sensors, overrides, message):
    with pytest.raises(InputError, match=message):
        config(*sensors, *overrides)


def test_a_trace_is_parsed_once_for_its_content(buses, tmp_path, monkeypatch):
    monkeypatch.setenv(replay.CACHE_VARIABLE, str(tmp_path / "cache"))
    parsed = config(*buses).scenario.recording()
    replay._load.cache_clear()  # as in another process
    with monkeypatch.context() as patch:
        patch.setattr("dcep.traces.reading.parsed", None)
        cached = config(*buses).scenario.recording()
    assert np.array_equal(cached.content.corners, parsed.content.corners, equal_nan=True)
    assert vars(cached) | {"content": 0} == vars(parsed) | {"content": 0}
    with (tmp_path / "buses.csv").open("a") as file:
        file.write(f"new,{NOON},0,0\nnew,{NOON + 9},0,0\n")
    assert "new" in config(*buses).scenario.recording().content.labels

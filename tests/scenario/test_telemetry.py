"""Vehicles report their own motion."""

import gzip
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

from dcep.cep.reference import Reference
from dcep.core.units import SECOND
from dcep.errors import InputError
from dcep.locations import ROOT
from dcep.scenario.motion import motion
from dcep.sim.continuous.readings import places, run_readings
from dcep.traces.formats.native import read_native, write_native
from dcep.traces.reading import read_trace
from tests.support import config, warnings_of

NAN = float("nan")
VEHICULAR = "scenario=vehicular", "network=ideal"
# time, x, speed and lane: it brakes, crosses a junction, and is teleported
DRIVE = [(0, 0, 12, "a_b_0"), (1, 12, 12, "a_b_1"), (2, 18, 6, "a_b_1"), (3, 24, 6, ":j_0_0")]
DRIVE += [(4, 36, 12, "7_0"), (5, 48, 12, "7_0"), (6, 900, 0, "far_0"), (7, 901, 1, "far_0")]
DRIVE += [(8, 902, 1, "far_0")]


def taken(*overrides):
    run = config(*overrides)
    movement = run.scenario.checked_movement(run.seed, run.duration_s)
    return run_readings(run, run.roles(), movement), places(run, movement)


def column(readings, key):
    return [reading.attributes.get(key) for reading in readings]


def drive(tmp_path, table=False):
    xml = '<timestep time="{}"><vehicle id="car" x="{}" y="0" angle="90" speed="{}" lane="{}"/></timestep>'
    if table:
        header = "timestep_time;vehicle_id;vehicle_x;vehicle_y;vehicle_angle;vehicle_speed;vehicle_lane"
        lines = [header, *("{};car;{};0;90;{};{}".format(*row) for row in DRIVE)]
    else:
        lines = ["<fcd-export>", *(xml.format(*row) for row in DRIVE), "</fcd-export>"]
    (tmp_path / "drive").write_text("\n".join(lines))
    scenario = (
        f"trace={tmp_path}/drive",
        "sink_at=[0,0]",
        "sources={V:[car]}",
        "warmup_s=0",
        "subscription_s=0",
    )
    own = "scenario=trace", "workload=telemetry", "workload.staggered=false", "query.text=V"
    return *own, *(f"scenario.{each}" for each in scenario)


@pytest.mark.parametrize("table", [False, True])
def test_sumos_own_speeds_and_roads_are_reported(tmp_path, table):
    readings, known = taken(*drive(tmp_path, table))
    assert [each.time_ns // SECOND for each in readings] == [0, 1, 2, 3, 4, 6, 7]
    assert column(readings, "speed") == column(readings, "value") == [12, 12, 6, 6, 12, 0, 1]
    assert column(readings, "acceleration") == [None, 0, -6, 0, 6, None, 1]
    assert column(readings, "segment") == ["a_b"] * 4 + [7, "far", "far"]
    assert column(readings, "dwell_s") == [0, 1, 2, 3, 0, 0, 1]
    assert set(column(readings, "heading")) == {90}
    assert known == {"segment": {7: (42, 0), "a_b": (9, 0), "far": (901, 0)}}


def test_a_sample_holds_until_the_next(tmp_path):
    readings, _ = taken(*drive(tmp_path), "workload.period_s=0.25", "workload.duration_s=3")
    assert column(readings, "speed") == [12] * 8 + [6] * 4
    assert column(readings, "acceleration") == [None] * 4 + [0] * 4 + [-6] * 4


def test_a_window_keeps_the_past_and_ends_without_braking(tmp_path):
    own = "scenario.start_s=2", "scenario.end_s=4.5", "workload.duration_s=5", "scenario.sources={V:car}"
    readings, _ = taken(*drive(tmp_path), *own)
    assert column(readings, "speed") == [6, 6, 12, 0, 0]
    assert column(readings, "acceleration") == [-6, 0, 6, None, None]
    assert column(readings, "producer") == [each.producer for each in readings] == [None] * 5
    faster, _ = taken(*drive(tmp_path), "scenario.speed_factor=2")
    assert column(faster, "speed")[:2] == [24, 12]


def test_cells_take_the_place_of_roads(tmp_path):
    readings, known = taken(*drive(tmp_path), "workload.cell_m=20", "workload.duration_s=5")
    assert column(readings, "segment") == ["0_0", "0_0", "0_0", "1_0", "1_0"]
    assert column(readings, "dwell_s") == [0, 1, 2, 0, 1]
    assert known["segment"]["1_0"] == (30, 10)


def test_a_converted_trace_keeps_them(tmp_path):
    drive(tmp_path)
    write_native(recording := read_trace(tmp_path / "drive"), tmp_path / "drive.parquet")
    np.testing.assert_equal(read_native(tmp_path / "drive.parquet").odometry, recording.odometry)


def test_positions_alone_show_braking_a_second_late():
    speeds = [14] * 6 + [9, 4, 0, 0, 0, 0]
    corners = np.array([(time, 0, -y) for time, y in enumerate(np.cumsum(speeds))], float)
    found = motion(corners, None, np.arange(12.0))
    np.testing.assert_equal(found.speed, [NAN] + [14] * 6 + [9, 4, 0, 0, 0])
    np.testing.assert_equal(found.acceleration, [NAN] * 4 + [0, 0, 0, -5, -5, -4, 0, 0])
    assert set(found.heading[1:]) == {180}
    np.testing.assert_equal(motion(corners[:8], None, np.arange(8.0)), [each[:8] for each in found])


@pytest.mark.parametrize(
    "corners",
    [
        [(t, 0.5 * t, 6.4 * (t > 7)) for t in range(21)],  # two lanes over, at a crawl
        [(t / 10, round(1.37 * t), 0) for t in range(201)],  # rounded to metres
        [(0, 0, 0), (10, 130, 0), (10, 900, 0), (20, 900, 0)],  # a jump, and then at rest
        [(0, 0, 0), (10, 130, 0), (20, 140, 0)],  # sparse
    ],
)
def test_positions_alone_show_no_false_braking(corners):
    found = motion(np.array(corners, float), None, np.arange(0, 20, 0.1))
    assert np.nanmax(abs(found.acceleration)) <= 1.5


def test_any_scenario_with_positions_will_do():
    own = "scenario=manhattan", "scenario.speed=3", "scenario.sources={V:[10,11]}", "query.text=V"
    readings, known = taken(*own, "workload=telemetry", "workload.cell_m=10", "workload.duration_s=60")
    assert np.median(column(readings, "speed")) == pytest.approx(3, rel=0.3)
    for each in readings:
        x, y = known["segment"][each.attributes["segment"]]
        assert max(abs(each.attributes["x"] - x), abs(each.attributes["y"] - y)) <= 5
    assert taken(*own)[1] == {}


def test_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"no attribute 'sped'.*speed"):
        config(*drive(tmp_path), "query.text=V[sped < 3]")
    with pytest.raises(InputError, match="telemetry follows the movement"):
        config("query=generated", "workload=telemetry")
    (tmp_path / "met.csv").write_text("a,b,start,end\n1,2,0,500\n2,3,0,500\n")
    with pytest.raises(InputError, match="telemetry needs positions"):
        config(f"scenario.trace={tmp_path}/met.csv", "workload=telemetry", "query.text=A")


@pytest.mark.slow
def test_so_many_vehicles_at_once():
    readings, _ = taken(*VEHICULAR, "scenario.nodes_at_once=100")
    assert len(readings) == pytest.approx(100 * 300, rel=0.1)
    fewer, more = (set(config(*VEHICULAR, f"scenario.nodes_at_once={n}").roles().labels) for n in (50, 100))
    assert fewer < more and not warnings_of(*VEHICULAR)
    assert "see nodes_at_once" in warnings_of(*VEHICULAR, "scenario.nodes=200")[0]
    with pytest.raises(InputError, match="has 249 at a time"):
        config(*VEHICULAR, "scenario.nodes_at_once=300")


@pytest.mark.slow
def test_the_named_queries_find_what_the_file_holds():
    """Against a direct reading of the file, which takes each vehicle's first second in such a state."""
    steps = ElementTree.fromstring(gzip.decompress((ROOT / "traces/vehicular.xml.gz").read_bytes()))
    assert min(map(len, steps)) >= 200
    speeds, roads, onsets = {}, {}, {"jams": {}, "braking_chains": {}}
    for time, step in enumerate(steps):
        for car in step:
            id, speed, lane = car.get("id"), float(car.get("speed")), car.get("lane")
            if lane[0] != ":" and roads.get(id, [0])[0] != lane:
                roads[id] = lane, time
            if 90 <= time < 390 and id in roads:
                if speed < 2 and 90 <= time - roads[id][1] < 120:
                    onsets["jams"].setdefault((roads[id], id), time)
                if round(speed - speeds.get(id, speed), 2) <= -4:
                    last = onsets["braking_chains"]
                    if not any(((roads[id], id), time - ago) in last for ago in (1, 2, 3)):
                        last[(roads[id], id), time] = time
            speeds[id] = speed
    readings, _ = taken(*VEHICULAR)
    for query, within_s in ("jams", 30), ("braking_chains", 3.5):
        own = sorted(
            (key[0][0] if query == "jams" else key[0][0][0], at) for key, at in onsets[query].items()
        )
        pairs = sum(a[0] == b[0] and b[1] - a[1] <= within_s for a, b in pairwise(own))
        found = Reference(config(*VEHICULAR, f"query={query}").query.tree, readings).events
        assert pairs > 40 and len(found) == pytest.approx(pairs, abs=1)

"""Placeholders are never readings or fixes, and ordinary data are never placeholders."""

import numpy as np
import polars as pl
import pytest

from dcep.errors import InputError
from dcep.traces.tables.missing import placeholders

GREENHOUSE = "time,T,RH\n0,6.0,64.6\n60,7.2,61.5\n120,8.3,49.7\n180,9.4,44.1\n240,-200,52.9\n300,-200,49.2\n"

ORDINARY = {
    "temperature": lambda rng, n: rng.normal(3, 6, n).round(1),
    "rain": lambda rng, n: (rng.exponential(2, n) * (rng.random(n) < 0.1) * 5).round() / 5,
    "light": lambda rng, n: rng.uniform(300, 900, n).round() * (np.arange(n) % 24 > 10),
    "heater": lambda rng, n: rng.normal(1500, 5, n).round() * (np.arange(n) % 3 > 0),
    "flag": lambda rng, n: rng.random(n) < 0.05,
    "switch": lambda rng, n: rng.choice([0, 2000], n, p=[0.9, 0.1]),
    "count": lambda rng, n: rng.negative_binomial(0.3, 0.1, n),
    "price": lambda rng, n: rng.lognormal(3, 1.5, n).round() + 0.99,
    "volume": lambda rng, n: rng.pareto(1.2, n).round() * 100,
    "humidity": lambda rng, n: rng.normal(85, 15, n).clip(0, 100).round(1),
    "humidity in showers": lambda rng, n: np.where(rng.random(n) < 0.2, 100, rng.uniform(45, 65, n).round(1)),
    "state": lambda rng, n: rng.choice([0, 1, 2, 3, 99, 255], n),
    "status": lambda rng, n: rng.choice([200, 201, 204, 404, 500], n),
    "direction": lambda rng, n: rng.choice([-1, 0, 1], n),
    "fog": lambda rng, n: rng.normal(85, 15, n).clip(0, 99.9).round(1),
    "smog": lambda rng, n: rng.lognormal(5.5, 1, n).clip(0, 999).round(),
    "signal": lambda rng, n: rng.normal(-70, 8, n).round(),
    "set point": lambda rng, n: rng.choice([16.0, 21.5], n),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_data_have_none(name):
    for seed, size in enumerate(2 * [12, 60, 3000]):
        assert placeholders(ORDINARY[name](np.random.default_rng(seed), size).astype(float)) == []


@pytest.mark.parametrize("share", [0.05, 0.9])
@pytest.mark.parametrize(
    ("low", "high", "decimals", "marks"),
    [
        (-2, 45, 1, [-200]),
        (2, 1479, 0, [-200]),  # nearer than the range is wide, but nothing else is negative
        (650, 2040, 0, [-200]),
        (0, 360, 0, [999]),
        (0, 15, 1, [99.9]),
        (990, 1030, 1, [9999.9]),
        (18, 26, 2, [6553.5]),
        (18, 26, 2, [-127, 85]),
        (-10, 30, 1, [-9999, -999, 999.9]),
        (20, 23, 0, [-99]),
        (400, 5500, 0, [9999]),
        (-300, 800, 1, [-999]),
        (-5, 60, 1, [99.9]),
        (300, 40_000, 0, [65535]),
        (0, 0.5, 1, [-9.9, 99.9]),
        (20, 24, 0, [99]),
        (0, 1, 0, [9999]),
        (0, 0, 0, [-9999]),
    ],
)
def test_a_value_that_repeats_far_outside_is_one(low, high, decimals, marks, share):
    rng = np.random.default_rng(1)
    values = np.where(rng.random(400) < share, rng.choice(marks, 400), rng.uniform(low, high, 400))
    assert placeholders(values.round(decimals)) == marks


def test_a_lone_spike_is_a_reading_and_hides_no_placeholder():
    values = np.linspace(20, 25, 50)
    assert placeholders(np.append(values, 5000)) == []
    assert placeholders(np.append(values, [5000, 99.9, 99.9])) == [99.9]
    for mark in -9999, -99.9, 9999:
        assert placeholders(np.append(values, mark)) == [mark]


def test_rare_zeros_far_below_a_narrow_range_are_no_pressure():
    assert placeholders(np.append(np.linspace(1005, 1020, 50), [0, 0])) == [0]


@pytest.mark.parametrize("saved", [str, lambda text: pl.read_csv(text.encode(), infer_schema_length=None)])
def test_the_option_settles_it(read, saved):
    with pytest.raises(InputError, match=r"trace\.dat:[56]: column 'T': -200, in 2 rows.*missing=\[-200\]"):
        read(saved(GREENHOUSE))
    for missing, least in ([-200], 6), ({"T": [-200]}, 6), ([], -200), ({"T": []}, -200):
        assert read(saved(GREENHOUSE), missing=missing).content.attributes["value"].min() == least


def test_naming_one_placeholder_does_not_let_another_pass(read):
    with pytest.raises(InputError, match=r"missing=\[-200,9999\]"):
        read(GREENHOUSE + "360,9,9999\n420,8,9999\n", missing=[-200])
    with pytest.raises(InputError, match="missing: no column is named 'Q'"):
        read(GREENHOUSE, missing={"Q": [1]})


@pytest.mark.parametrize(
    ("content", "missing"),
    [
        ("time;T\n0;1,5\n1;-999,90\n2;2,5\n", [-999.9]),
        ("time,T\n0,1.5\n1,ERR\n2,2.5\n3,err\n4,ERR\n", ["ERR"]),
        ("time,T\n0,1.5\n1,NaN\n2,2.5\n", [float("nan")]),
        (pl.DataFrame({"time": [0, 1, 2], "T": pl.Series([1.5, -999.9, 2.5], dtype=pl.Float32)}), [-999.9]),
    ],
)
def test_placeholders_however_they_are_written(read, content, missing):
    assert read(content, missing=missing).content.attributes["value"].tolist() == [1.5, 2.5]


def long_table(**sensors):
    rows = (f"{t},{name},{value}\n" for name, values in sensors.items() for t, value in enumerate(values))
    return "time,sensor,value\n" + "".join(rows)


def test_each_sensor_of_a_long_table_has_its_own_range(read):
    temperature, light = [20.5, 21.1, 21.7, 22.4, 20.9], [0, 120, 999.9, 2400, 5100]
    assert read(long_table(t=temperature, light=light, pressure=[101325] * 5)).content.nodes == 3
    for sensors in (
        {"t": [*temperature, 999.9, 999.9], "light": light},
        {"t": temperature, "dead": [-200] * 5},
    ):
        with pytest.raises(InputError, match="option missing"):
            read(long_table(**sensors))


@pytest.mark.parametrize(("east", "mark"), [(500_000, 0), (300, -999), (300, 99999)])
def test_a_placeholder_is_no_place(read, east, mark):
    points = [(mark, mark) if t in (4, 5, 9) else (east + 3 * t, 2 * east + 4 * t) for t in range(21)]
    content = "t,x,y\n" + "".join(f"{t},{x},{y}\n" for t, (x, y) in enumerate(points))
    with pytest.raises(InputError, match=rf":6: .*missing=\[{mark}\]"):
        read(content)
    assert read(content, missing=[mark]).path_m == {"trace": 100}
    assert read(content, missing=[]).path_m["trace"] > 1000


def test_a_node_may_wait_at_the_origin_and_a_station_stand_far_off(read):
    rows = [f"car,{t},{max(0, t - 3)},{2 * max(0, t - 3)}\nmast,{t},9000,9000\n" for t in range(30)]
    assert read("node,t,x,y\n" + "".join(rows)).path_m["mast"] == 0


@pytest.mark.parametrize(
    ("row", "missing"),
    [
        *((row, None) for row in (",,1", "NaN,NaN,1", "0,0,1", "n/a,n/a,1", "48.9,16.9,0")),
        ("-999,-999,1", [-999]),
        ("no fix,no fix,1", ["no fix"]),
    ],
)
def test_a_row_without_a_fix_is_skipped_and_counted(read, row, missing):
    recording = read(f"time,lat,lon,fix\n0,48.2,16.37,1\n5,{row}\n10,48.201,16.37,1\n", missing=missing)
    assert recording.path_m["trace"] == pytest.approx(111.195, abs=1e-3)
    assert [warning[:7] for warning in recording.warnings] == ["1 rows "]


def test_a_void_fix_is_skipped(read):
    content = "time,lat,lon,status\n0,48.2,16.37,A\n5,48.9,16.9,V\n10,48.201,16.37,A\n"
    assert read(content).path_m["trace"] == pytest.approx(111.195, abs=1e-3)


@pytest.mark.parametrize("point", [(90, 180), (-1, -1)])
def test_whole_degrees_far_from_a_track_are_no_fix(read, point):
    content = "node,time,lat,lon\nv,0,48.2,16.37\n{},5,{},{}\nv,10,48.201,16.37\n"
    with pytest.raises(InputError, match=r":3: .*option missing"):
        read(content.format("v", *point))
    assert read(content.format("v", *point), missing=list(point)).path_m["v"] == pytest.approx(111.2, abs=0.1)
    assert read(content.format("mast", *point)).content.nodes == 2
    assert read(content.format("v", 48, 16)).warnings == ()


def test_a_row_may_end_before_its_position(read):
    assert read("time,x,y\n0,0,0\n5\n10,3,4\n").path_m == {"trace": 5}
    with pytest.raises(InputError, match="cut off"):
        read("time,x,y\n0,0,0\n5,1\n10,3,4\n")


def test_a_sensor_that_never_worked_gives_no_readings(read):
    with pytest.raises(InputError, match=r"-200.*missing"):
        read("time,A,B\n0,20,-200\n5,21,-200\n10,23,-200\n")

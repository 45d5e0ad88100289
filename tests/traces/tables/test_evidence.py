"""A table is taken for what its cells show it to be, and for nothing else."""

import math

import polars as pl
import pytest

from dcep.errors import InputError
from dcep.traces.reading import read_trace


def rows(row, count=36):
    return "".join(f"{row(n)}\n" for n in range(count))


@pytest.mark.parametrize("count", [12, 120])
@pytest.mark.parametrize(
    "row",
    [
        lambda n: f"40417 20240305 {5 * n:04} 20240304 {1700 + 5 * n} 3 -98.12 31.40 {n * 7 % 30 / 10} 0.0",
        lambda n: f"2024 {n + 1} {n * 7 % 9} {12 + n * 5 % 11}",  # year, day, lowest and highest
        lambda n: f"{1 + n // 30} {1 + n % 30} {n * 7 % 9} {12 + n * 5 % 11}",  # station, day and those
        lambda n: f"north temp {n * 7 % 9} {12 + n * 5 % 11}",
        lambda n: f"{1_700_000_000 + 60 * n} {n % 3} {20 + n % 4} {50 + n % 7}",  # time, mote, two values
        lambda n: f"{20 * (n // 3)} {1 + n % 3} {n * 37 % 101}",  # time, mote, value
        lambda n: f"{60 * n} {20 + n % 3} {55 + n % 5}",  # time, temperature, humidity
        lambda n: f"{n + 1} {n * 7 % 40}.5 {n * 11 % 30}",  # a layout
        lambda n: f"{n} A {n * 7 % 40} 1",  # events
        lambda n: f"12.{500 + n} 41.9 {n % 2} {1_700_000_000 + n}",  # longitude first, or latitude?
    ],
)
def test_a_bare_table_is_no_trace_without_evidence(read, row, count):
    with pytest.raises(InputError, match=r"option columns.*option format"):
        read(rows(row, count))


@pytest.mark.parametrize(
    "row",
    [
        lambda n: f"1 {2 + n // 4} {900 * (n % 4) + n} {900 * (n % 4) + n + 120}",  # by device, as Haggle's
        lambda n: f"{n % 5} {5 + n * 3 % 7} {n * 7919 % 5000} {n * 7919 % 5000 + 30}",  # in no order
        lambda n: f"bus{n % 5} bus{5 + n % 3} {60 * n} {60 * n + 30}",
    ],
)
def test_contacts_show_themselves(read, row):
    assert read(rows(row)).format == "haggle"


@pytest.mark.parametrize(
    "header", ["moteid x_location y_location", "node pos_x pos_y", "id east north", "Mote XCoord YCoord"]
)
def test_a_layout(read, header):
    recording = read(f"{header}\n1 2.8 17.6\n2 36.5 16.5\n3 27.5 1.8\n")
    assert (recording.format, recording.content.position(2, 0)) == ("csv", (27.5, 1.8))


@pytest.mark.parametrize("header", ["time,A,B", "TIME,a,b", "t,mote1,mote2", "time,node1,node2"])
def test_two_streams_are_no_pair_of_nodes(read, header):
    recording = read(f"{header}\n" + rows(lambda n: f"{n},{n * 7 % 30},{60 + n * 11 % 40}"))
    assert (recording.format, recording.content.nodes) == ("sensor", 2)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("tracked_at", "2024-05-06T08:0{}:00Z"),
        ("Zeitpunkt", "2024-05-06 08:0{}"),
        ("observed", "May 6 2024 8:0{} AM"),
        ("Datum;Uhrzeit", "2024-05-06;08:0{}:00"),
        ("", "2024-05-06 08:0{}:00"),
    ],
)
def test_a_time_is_found_whatever_it_is_called(read, header, cells):
    for others, values in ("lat;lon", "47.{};8.5"), ("T;RH", "2{};50"):
        recording = read(f"{header};{others}\n" + rows(lambda n, v=values: f"{cells};{v}".format(n, n), 5))
        assert (recording.start_s, recording.end_s) == (1_714_982_400, 1_714_982_640)


def test_so_are_unix_times_and_parquet_s(read):
    track = pl.DataFrame({"seen": [1_714_982_400, 1_714_982_460], "x": [0, 3], "y": [0, 4]})
    for content in track.write_csv(), track.with_columns(pl.from_epoch("seen")):
        assert read(content).path_m == {"trace": 5}


def test_the_dates_of_a_layout_make_no_track(read):
    content = "id,installed,x,y\n1,2020-03-01,0,0\n2,2019-05-01,50,0\n3,2021-01-09,0,70\n"
    with pytest.raises(InputError, match="track or fixed nodes"):
        read(content)
    assert read(content, columns={"time": []}).content.nodes == 3
    assert read(content.replace("id,", "station,")).end_s == 0


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("00:00:00,A,28\n00:00:15,B,12\n00:00:30,A,4\n", {"time": 1, "node": 2, "value": 3}),
        ("A 28 0\nB 12 15\nA 4 30\n", {"stream": 1, "value": 2, "time": 3}),
        (
            "1970-01-01 0:00:00 7 A 28\n1970-01-01 0:00:15 8 B 12\n1970-01-01 0:00:30 9 A 4\n",
            {"date": 1, "time": 2, "node": 4, "value": 5},
        ),
    ],
)
def test_columns_go_by_position(read, content, columns):
    with pytest.raises(InputError, match="option columns"):
        read(content, format="sensor")
    readings = read(content, columns=columns).content
    assert (readings.labels, readings.time_s.tolist()) == (("A", "B"), [0, 15, 30])
    assert {name: values.tolist() for name, values in readings.attributes.items()} == {"value": [28, 12, 4]}


def test_so_they_do_for_positions_contacts_and_under_a_header(read):
    assert read("7 0 0 0\n7 5 3 4\n", columns={"node": 1, "time": 2, "x": 3, "y": 4}).path_m == {"7": 5}
    assert read("5 9 p q\n", columns={"start": 1, "end": 2, "a": 3, "b": 4}).end_s == 9
    assert read("wann;ost;nord\n0;0;0\n5;3;4\n", columns={"time": 1, "x": 2, "y": 3}).path_m == {"trace": 5}
    named = read("0,A,9.5,100\n", columns={"time": 1, "node": 2, "price": 3, "volume": 4})
    assert list(named.content.attributes) == ["price", "volume"]


def test_cabspotting_s_folder(tmp_path):
    (tmp_path / "README").write_text("Each file is a cab.\n")
    (tmp_path / "_cabs.txt").write_text('<cab id="amber" updates="3"/>\n<cab id="birch" updates="3"/>\n')
    for name in "amber", "birch":
        track = rows(lambda n: f"{37.761 - n / 1000:.5f} -122.41000 {n % 2} {1_211_100_120 - 60 * n}", 3)
        (tmp_path / f"new_{name}.txt").write_text(track)
    recording = read_trace(tmp_path)
    assert (recording.format, recording.start_s, recording.end_s) == ("cabspotting", 1211100000, 1211100120)
    assert recording.path_m == pytest.approx({"new_amber": 222.39, "new_birch": 222.39}, abs=0.01)
    assert (recording.origin, recording.warnings) == ((37.76, -122.41), ())


def test_two_sensors_that_look_like_people_need_the_format(read):
    with pytest.raises(InputError, match="could be sensor or sociopatterns"):
        read("time,node1,node2\n" + rows(lambda n: f"{20 * n},{n * 7 % 30},{(n * 7 + 11) % 30}"))


def test_a_folder_of_waypoints_has_no_gaps(tmp_path):
    times = [*range(12), 5000]
    (tmp_path / "a").write_text(" ".join(f"{time}.0 {time + 20}.5 0.0" for time in times))
    assert read_trace(tmp_path).content.position(0, 2000) == pytest.approx((2020.5, 0))


XML2CSV = "timestep_time;vehicle_id;vehicle_speed;vehicle_x;vehicle_y;person_id;person_x;person_y\n0;;;;;;;\n"


@pytest.mark.parametrize(
    "content",
    [
        XML2CSV + rows(lambda t: f"{t};v;10;{10 * t};7;;;\n{t};w;0;1;2;;;\n{t};;;;;p;50;{t}", 3),
        "_time,person/_id,person/_x,person/_y,vehicle/0/_id,vehicle/0/_x,vehicle/0/_y,"
        "vehicle/1/_id,vehicle/1/_x,vehicle/1/_y\n0,p,50,0,v,0,7,w,1,2\n1,p,50,1,w,1,2,v,10,7\n2,p,50,2,v,20,7,,,\n",
    ],
)
def test_sumo_s_tables_keep_vehicles_and_persons(read, content):
    assert read(content).path_m == {"p": 2, "v": 20, "w": 0}


def test_they_keep_sumo_s_rules(read):
    steps = [(0, 0), (1, 10), (2, 900), (3, 910)]
    recording = read(XML2CSV + "".join(f"{t};v;10;{x};7;;;\n" for t, x in steps) + "3;;;;;v;5;6\n")
    assert recording.path_m == {"person v": 0, "v": 20}
    assert math.isnan(recording.content.position(0, 1)[0])


def test_nodes_side_by_side(read):
    assert read("t,id,x,y,id.1,x.1,y.1\n0,a,0,0,b,9,7\n1,a,3,4,b,9,7\n").path_m == {"a": 5, "b": 0}
    assert read("t,car1_x,car1_y,car2_x,car2_y\n0,0,0,9,7\n1,3,4,9,7\n").path_m == {"car1": 5, "car2": 0}
    with pytest.raises(InputError, match="several positions; choose with the option columns"):
        read("time,x,y,x.1,y.1\n0,0,0,9,7\n1,3,4,9,7\n")
    with pytest.raises(InputError, match="vehicle and goal; choose with the option columns"):
        read("t,vehicle_id,vehicle_x,vehicle_y,goal_id,goal_x,goal_y\n0,v,0,0,g,5,6\n")


@pytest.mark.parametrize(
    "row",
    [
        lambda n: f"1 {n + 2} {n * 7 % 9} {12 + n * 5 % 11}",  # month, day, lowest and highest
        lambda n: f"{20 * n} {20 + n % 3} {55 + n % 5}",
        lambda n: f"2020 3 {n + 4} {12 + n % 4}.5 1013",
    ],
)
def test_a_week_of_weather_is_no_contact_trace(read, row):
    with pytest.raises(InputError, match="option columns"):
        read(rows(row, 7))


def test_a_wind_is_no_pair_of_nodes(read):
    assert read("time,U,V\n0,1.5,2\n1,0.25,3\n").content.labels == ("U", "V")


@pytest.mark.parametrize("name", ["tracked_at", "device_timestamp"])
def test_when_a_row_was_created_need_not_be_its_time(read, name):
    content = f"{name},created_at,x,y\n" + rows(lambda n: f"1970-01-01 00:0{n},1970-01-02 00:0{n},{n},0", 5)
    with pytest.raises(InputError, match="time could be"):
        read(content)
    assert read(content, columns={"time": name}).end_s == 240
    assert read(content.replace(name, "updated_at")).end_s == 86_640


@pytest.mark.parametrize("name", ["T", "epoch", "response_time"])
def test_a_period_is_not_lost_to_a_doubtful_clock(read, name):
    content = f"mote,{name},rh\n" + rows(lambda n: f"1,{20 + n},50", 4)
    with pytest.raises(InputError, match="period_s is given"):
        read(content, period_s=5)
    assert read(content, period_s=5, columns={"time": []}).content.time_s.tolist() == [0, 5, 10, 15]


def test_a_time_that_goes_up_and_down_may_be_a_value(read):
    with pytest.raises(InputError, match="response_time often falls"):
        read("response_time,A\n" + rows(lambda n: f"{n * 7 % 10},5"))
    assert read("reading_time,A\n" + rows(lambda n: f"{35 - n},5")).end_s == 35


def test_a_period_paces_numbered_rows_and_bare_positions(read):
    readings = read("id,light,rh\n" + rows(lambda n: f"{n},20,50", 4), period_s=5)
    assert (readings.content.labels, readings.end_s) == (("light", "rh"), 15)
    track = read("x,y\n0,0\n3,4\n6,8\n", period_s=5)
    assert (track.path_m, track.end_s) == ({"trace": 10}, 10)


def test_events_need_no_values(read):
    for content, columns in ("time,stream\n0,A\n4,B\n", None), ("A,0\nB,4\n", {"node": 1, "time": 2}):
        events = read(content, columns=columns).content
        assert (events.labels, events.time_s.tolist(), events.attributes) == (("A", "B"), [0, 4], {})
    with pytest.raises(InputError, match="no column for a value"):
        read("time,sensor\n0,512\n4,498\n")


def test_picoseconds_are_no_unix_times(read):
    content = "time,A\n10753000000000000,1\n10754000000000000,2\n"
    with pytest.raises(InputError, match="time_unit"):
        read(content)
    assert read(content, time_unit="ps").end_s == 10_754


@pytest.mark.parametrize(
    ("header", "more"), [("timestep_time,vehicle_id,x,y", ""), ("time,id,x,y,speed,pos,lane", ",10,5,e_0")]
)
def test_teleports_in_other_tables_of_sumo_s(read, header, more):
    content = f"{header}\n" + rows(lambda t: f"{t},v,{10 * t + 900 * (t > 1)},7{more}", 4)
    assert read(content).path_m == {"v": 20}

import json
import math

import pytest

from dcep.errors import InputError
from dcep.traces.base import ReadOptions
from dcep.traces.reading import read_trace

DEGREE_M = 111_195.08


def test_a_worked_example(read):
    recording = read("node,time,x,y\n7,20,30,-40\n007,5,1,1\n7,10,0,0\n007,15,1,2\n")
    movement = recording.content
    assert (recording.format, recording.start_s, recording.end_s) == ("csv", 5, 20)
    assert movement.labels == ("007", "7")
    assert movement.position(1, 15) == (15, -20)
    assert math.isnan(movement.position(1, 9)[0]) and math.isnan(movement.position(0, 16)[0])
    assert recording.path_m == {"007": 1, "7": 50}
    assert recording.warnings == ("1 samples were out of time order, and were sorted",)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,trip_id,vehicle_id,timestamp,latitude,longitude", "{row},9,{node},{t},{lat},{lon}"),
        ("id,trajectory_id,t,lat,lon", "{row},{node},{t},{lat},{lon}"),
        ("MMSI,BaseDateTime,LAT,LON,SOG,VesselName", "{node},1970-01-01T00:00:{t},{lat},{lon},0,"),
        ("# Timestamp,MMSI,Latitude,Longitude,A,B", "01/01/1970 00:00:{t},{node},{lat},{lon},5,6"),
        (
            "event-id,visible,timestamp,location-long,location-lat,tag-local-identifier,"
            "individual-local-identifier,utm-easting,utm-northing,study-local-timestamp",
            "{row},true,1970-01-01 00:00:{t}.000,{lon},{lat},x,{node},1,2,1970-01-01 01:00:{t}",
        ),
        (
            "vehicle.vehicle.id,vehicle_id,vehicle.position.latitude,vehicle.position.longitude,timestamp",
            "{row},{node},{lat},{lon},{t}",
        ),
        ("deviceId,timestampMs,latitudeE7,longitudeE7", "{node},{t}000,{lat}0000000,{lon}0000000"),
        ("Device,UTC DATE,UTC TIME,LATITUDE,N/S,LONGITUDE,E/W", "{node},1970/01/01,00:00:{t},{lat},N,70,W"),
        ("Device,Time,LATITUDE N/S,LONGITUDE E/W", "{node},{t},{lat}N,070.0W"),
        ("node,time [s],x (deg),y (deg)", "{node},{t},{lon},{lat}"),
        ("node,time,lat,lon,source,destination,duration", "{node},{t},{lat},{lon},here,there,4"),
    ],
)
def test_headers_of_real_exports(read, header, row):
    points = [("a", 10, 40), ("b", 10, 41), ("a", 20, 41), ("b", 30, 41)]
    rows = [row.format(row=i, node=n, t=t, lat=lat, lon=-70) for i, (n, t, lat) in enumerate(points)]
    recording = read("\n".join([header, *rows, ""]))
    assert (recording.format, recording.start_s, recording.end_s) == ("csv", 10, 30)
    assert recording.origin == (41, -70)
    assert recording.path_m == pytest.approx({"a": DEGREE_M, "b": 0}, abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "t (ms),x_km,y [cm]\n0,0,0\n2000,0.003,400\n",
        "t,x,y\nms,km,cm\n0,0,0\n2000,0.003,400\n",
        "timestep_time;vehicle_x;vehicle_y\n0;0;0\n1;;\n2;3;4\n",
    ],
)
def test_units_and_a_file_that_is_one_node(read, text):
    recording = read(text)
    assert (recording.end_s, recording.path_m) == (2, {"trace": 5})


def test_rows_without_a_fix_are_skipped_and_counted(read):
    recording = read(
        "time,lat,lon,visible\n0,0,0,true\n1,50,8,true\n2,,,true\n3,91,181,true\n4,9,9,false\n5,51,8,true\n"
    )
    assert recording.path_m["trace"] == pytest.approx(DEGREE_M)
    assert recording.warnings == (
        "1 rows have no fix by the column 'visible', and were skipped (the first at line 6)",
        "3 rows have no position, and were skipped (the first at line 2)",
    )


def test_a_track_may_start_at_zero_degrees(read):
    assert read("time,lat,lon\n0,0,0\n1,0.5,0\n").path_m["trace"] == pytest.approx(DEGREE_M / 2)


def test_a_node_with_one_row_is_a_fixed_station(read):
    text = "node,t,x,y\ncar,0,0,0\nmast,5,7,8\ncar,10,9,9\n"
    recording = read(text)
    assert recording.content.position(1, 0) == recording.content.position(1, 10) == (7, 8)
    assert recording.warnings[0].startswith("1 nodes have one sample")
    assert math.isnan(read(text, always_present=False).content.position(1, 6)[0])


def test_a_table_without_times_is_a_layout(read):
    assert read("x,y\n1,2\n3,4\n").content.position(1, 99) == (3, 4)
    assert read("id,x,y\n5,1,2\n2,3,4\n").content.labels == ("2", "5")
    assert read("stop_id,stop_name,stop_lat,stop_lon\nS1,Quay,50,8\n").content.labels == ("S1",)


def test_options_settle_what_names_do_not(read):
    text = "Wer,Wann,Ost,Länge\nk,0,0,0\nk,4,3,4\n"
    assert read(text, columns={"node": "wer", "time": "Wann", "x": "Ost", "y": "Länge"}).path_m == {"k": 5}
    assert read("frame,x,y\n10,0,0\n15,1,1\n", period_s=0.4).end_s == 2
    assert read("t,x,y\n0,8,50\n1,8,51\n", coordinates="degrees").path_m["trace"] == pytest.approx(DEGREE_M)
    mapping = {"x": "lon", "y": "lat"}
    assert read("t,lon,lat\n0,8,50\n1,8,51\n", columns=mapping).path_m["trace"] == pytest.approx(DEGREE_M)
    assert read("t,x,y\n0,0,0\n0,3,4\n", columns={"node": []}).path_m == {"trace": 5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wer,wann,ost\nk,0,0\nk,1,1\n", ":1: no column for positions.*'wer'.*option columns"),
        ("node,time,lat\nk,0,0\n", ":1: no column for longitude.*option columns"),
        ("t,pickup_lat,pickup_lon,drop_lat,drop_lon\n0,1,2,3,4\n", ":1: longitude could be.*option columns"),
        ("car,user,t,x,y\na,u,0,0,0\na,v,1,0,0\n", ":1: node could be.*option columns"),
        ("node,zeit,x,y\na,0,0,0\na,1,1,1\n", ":1: no column for the time"),
        ("frame,x,y\n1,0,0\n2,1,1\n", ":1: .*period_s"),
        ("t,x,y\n0,13.40495,52.52001\n1,13.40511,52.52019\n", ":1: .*option coordinates"),
        (
            "wer,t,x,y\na,0,0,0\nb,1,90,0\na,2,1,0\nb,3,91,0\n",
            ":1: the column 'wer' seems to tell nodes apart",
        ),
        ("t,x,y\n0,0,0\n0,5,5\n1,1,1\n1,6,6\n", ":1: 4 rows share 2 times"),
        ("t,lat,lon\n0,50,8\n1,116.3,39.9\n", ":3: .*a latitude"),
        ("t,x,y\n0,0,0\n1,,2\n", ":3: column 'x'"),
        ("t,x,y\n0,0,0\n1,1e13,2\n", ":3: column 'x'"),
        ("node,t,x,y\na,0,0,0\n ,1,1,2\n", ":3: .*a node"),
    ],
)
def test_what_could_misplace_a_node_is_refused(read, text, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(text)


@pytest.mark.parametrize(("columns", "message"), [({"nod": "t"}, "no role"), ({"x": "east"}, "0 columns")])
def test_a_wrong_mapping_is_refused(read, columns, message):
    with pytest.raises(InputError, match=f"columns: .*{message}"):
        read("t,x,y\n0,0,0\n", columns=columns)


def test_a_folder_is_a_node_a_file_and_a_name_is_no_pattern(tmp_path):
    (tmp_path / "a[1].csv").write_text("time,lat,lon\n0,50,8\n9,51,8\n")
    (tmp_path / "a1.csv").write_text("time;lat;lon\n0;50,5;8\n9;50,5;8\n")
    assert read_trace(tmp_path).path_m == pytest.approx({"a1": 0, "a[1]": DEGREE_M})


@pytest.mark.slow
def test_public_files(public_traces):
    cases = json.loads((public_traces / "expected.json").read_text())
    bus, motes = (case for case in cases if case["format"] in ("csv", "sensor"))
    for case in bus, motes:
        recording = read_trace(public_traces / case["file"], ReadOptions(period_s=5))
        found = recording.format, recording.content.nodes, recording.start_s, recording.end_s
        assert found == (case["format"], case["nodes"], case["start_s"], case["end_s"])
    assert recording.content.attributes["temperature"].mean() == pytest.approx(27.980669, abs=1e-6)
    path_m = read_trace(public_traces / bus["file"]).path_m[bus["path_node"]]
    assert path_m == pytest.approx(bus["path_m"], abs=1e-3)

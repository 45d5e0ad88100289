import math

import pytest

from dcep.errors import InputError


def listed(recording):
    """Each reading's time, sensor and values."""
    readings = recording.content
    values = [
        {name: each[row] for name, each in readings.attributes.items() if not math.isnan(each[row])}
        for row in range(len(readings.time_s))
    ]
    return list(zip(readings.time_s, (readings.labels[s] for s in readings.sensor), values, strict=True))


def test_a_long_table(read):
    recording = read("Sensor ID,Time,Air Temp. (°C),PM2.5,note\nb,5,20.5,,x\na,5,21,7,y\nb,1,19,8,z\n")
    assert (recording.format, recording.start_s, recording.end_s) == ("sensor", 1, 5)
    assert listed(recording) == [
        (1, "b", {"air_temp": 19, "pm2_5": 8}),
        (5, "b", {"air_temp": 20.5}),
        (5, "a", {"air_temp": 21, "pm2_5": 7}),
    ]
    assert recording.content.texts["note"].tolist() == ["z", "x", "y"]
    assert [warning[:16] for warning in recording.warnings] == [
        "1 values are emp",
        "1 rows were out ",
    ]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("time,stream,value\n0,node1,1.5\n0,node2,2\n10,node2,3\n", {}),
        ("time,variable,value\n0,node1,1.5\n0,node2,2\n10,node2,3\n", {}),
        ("time,node1,node2\ns,°C,-\n0,1.5,2\n10,,3\n", {}),
        ("time,node1,node2\n0,1.5,2\n10,NA,3\n", {}),
        ("id,time,node1,node2\n1,0,1.5,2\n2,10,,3\n", {}),
        (",node1,node2\n1970-01-01 00:00:00,1.5,2\n1970-01-01 00:00:10,,3\n", {}),
        ("time,node1,node2,z\n0,1.5,2,0\n10,,3,0\n", {"columns": {"value": ["node1", "node2"]}}),
        ("node1,node2\n1.5,2\n,3\n", {"period_s": 10}),
        ("mote,value\nnode1,1.5\nnode2,2\nnode2,3\n", {"period_s": 10}),
        ("reading,mote,value\n7,node1,1.5\n7,node2,2\n9,node2,3\n", {"period_s": 5}),
    ],
)
def test_shapes_of_the_same_readings(read, content, options):
    expected = [(0, "node1", {"value": 1.5}), (0, "node2", {"value": 2}), (10, "node2", {"value": 3})]
    assert listed(read(content, **options)) == expected


def test_a_column_may_name_each_row_s_quantity(read):
    recording = read("time,station,parameter,value\n0,s,NO2,4\n0,s,O3,5\n")
    assert listed(recording) == [(0, "s", {"no2": 4}), (0, "s", {"o3": 5})]


def test_reading_and_t_may_be_values(read):
    assert listed(read("time,sensor,reading\n3,s,40\n")) == [(3, "s", {"reading": 40})]
    assert listed(read("time,sensor,reading,volts\n3,s,40,2\n")) == [(3, "s", {"reading": 40, "volts": 2})]
    assert listed(read("date,sensor,T\n1970-01-02,s,21\n")) == [(86_400, "s", {"t": 21})]


@pytest.mark.parametrize(
    "content", ["mote,light\na,1\na,2\n", "A,B\n1,2\n3,4\n", "reading,mote,light\n1,a,1\n2,a,2\n"]
)
def test_readings_without_times_need_their_period(read, content):
    with pytest.raises(InputError, match="period_s"):
        read(content)
    recording = read(content, period_s=2)
    assert (recording.end_s, recording.warnings) == (2, ())


def test_a_number_of_a_reading_is_whole(read):
    with pytest.raises(InputError, match=r":3: .*whole number"):
        read("seq,mote,light\n1,a,5\n1.5,a,6\n", period_s=1)


def test_readings_with_positions_need_the_format(read):
    content = "time,sensor,x,y,z\n0,s,1,2,3\n"
    assert read(content).format == "csv"
    assert listed(read(content, format="sensor")) == [(0, "s", {"x": 1, "y": 2, "z": 3})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("time,s1\n0,1\n1,2\n2,ERR\n", ":4: column 's1'"),
        ("time,s1\n0,1\n1,NaN\n", ":3: .*finite"),
        ("time,s1,s1\n0,1,2\n", ":1: two sensors have one name"),
        ("time,sensor,state\n0,s,on\n", ":1: no column for a value"),
        ("time,raum,temp\n0,1,20\n0,2,21\n1,1,22\n1,2,23\n", ":1: 4 rows share 2 times.*option columns"),
        ("mote,T,RH\na,21,40\na,20,41\n", ":1: .*temperature.*option columns"),
    ],
)
def test_a_fault_names_its_line(read, content, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(content)

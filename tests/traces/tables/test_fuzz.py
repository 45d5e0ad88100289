"""Whatever the bytes, a reader gives finite times or our own error."""

import io
import math

import polars as pl
import pytest
from hypothesis import given, settings, strategies as st

from dcep.errors import InputError
from dcep.traces.base import ReadOptions
from dcep.traces.reading import read_trace

pytestmark = pytest.mark.slow

FILES = [
    b'id,node,time,lat,lon\n1,"a",2024-01-31T18:30:00Z,50.5,8.25\n2,a,2024-01-31T18:30:05.5+01:00,50.6,8.5\n',
    b"Title\ndate;time;x (km);y\n31/01/2024;6:30 PM;1.234,5;2\n1 Feb 2024;18:31:00;3;4,5\n",
    b"a b start end\n1 2 0 5\n2 3 1706725800 1706725801\n",
    b"reading,mote,temp,type\n1,1,20.5,x\n2,1,21,y\n1,2,,x\n",
    b"time\ts1\ts2\n0\t1\t2\n5\t3\t4\n",
]
HEADERS = [
    *("node,time,x,y", "id,date,time,lat,lon", "frame,name,x,y", "t,lat,lon,N/S,visible", "x,y"),
    *("a,b,start,end", "a,b,time,duration", "a,b,date,start,end"),
    *("time,s1,s2", "reading,mote,temp", "time,sensor,type,value", "year,month,day,hour,s1", "date,T"),
]
CELLS = [
    *(
        "",
        " ",
        "0",
        "1",
        "1",
        "2",
        "12",
        "-3.5",
        "1,5",
        '"1,234"',
        "1e308",
        "-1e308",
        "nan",
        "NA",
        "a",
        "#",
        "é",
    ),
    *("2024", "20240131", "1706725800000", "2024-01-31", "01/02/2024", "18:30", "18:30+01", "5N", '"', "٣"),
    *("9999-12-31 23:59:60", "1 Jan 24", "Total", "m"),
]
VALUES = [
    *([0, 1], [2**62, -(2**62)], [1.5, None], [1e300, math.nan], [None, None], [True, False], [b"\xff", b""]),
    *(["a", None], ["18:30", "1"], ["2024-01-31", "2024-02-01"], [[1], []], [1, 2], [3.0, 4.0]),
]
COLUMNS = [pl.Series(values) for values in VALUES] + [
    pl.Series(values).cast(dtype)
    for dtype in (pl.Date, pl.Time, pl.Datetime("ms"), pl.Datetime("us", "UTC"), pl.Duration("ms"))
    for values in ([0, 1], [None, 1], [0, 2**31 - 1 if dtype in (pl.Date, pl.Time) else 2**62])
]
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "format": st.sampled_from(["csv", "contacts", "sensor", None, None]),
        "decimal": st.sampled_from(["point", "comma"]),
        "missing": st.sampled_from([[], ["1", "nan"], {"s1": ["a"]}]),
        "day_first": st.booleans(),
        "period_s": st.just(1e12),
        "time_unit": st.sampled_from(["h", "ns"]),
        "columns": st.sampled_from(
            [
                None,
                {"node": []},
                {"time": []},
                {"date": "time"},
                {"value": "time"},
                {"time": "1", "x": "2", "y": "3"},
            ]
        ),
    },
) | st.just({})


def check(tmp_path_factory, content, options):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(content)
    try:
        recording = read_trace(path, ReadOptions(**options))
    except InputError as error:
        assert "fuzzed" in str(error)
    else:
        assert -math.inf < recording.start_s <= recording.end_s < math.inf
        assert all(map(math.isfinite, (recording.path_m or {}).values()))


def parquet(frame):
    stream = io.BytesIO()
    frame.write_parquet(stream)
    return stream.getvalue()


@settings(max_examples=40)
@given(
    st.sampled_from([*FILES, parquet(pl.read_csv(FILES[0]))]),
    st.floats(0, 1),
    st.integers(0, 6),
    st.binary(max_size=4) | st.sampled_from(CELLS).map(str.encode),
    OPTIONS,
)
def test_damaged_files(tmp_path_factory, content, where, length, patch, options):
    start = int(where * len(content))
    check(tmp_path_factory, content[:start] + patch + content[start + length :], options)


@settings(max_examples=40)
@given(st.sampled_from(HEADERS), st.data(), OPTIONS)
def test_odd_cells(tmp_path_factory, header, data, options):
    width = header.count(",") + 1
    cells = st.lists(st.sampled_from(CELLS) | st.sampled_from("123"), min_size=width, max_size=width)
    rows = data.draw(st.lists(cells.map(",".join), min_size=1, max_size=3))
    check(tmp_path_factory, "\n".join([header, *rows]).encode(), options)


@settings(max_examples=40)
@given(st.sampled_from(HEADERS), st.data(), OPTIONS)
def test_odd_types(tmp_path_factory, header, data, options):
    columns = st.sampled_from(range(len(COLUMNS))) | st.just(0)
    frame = pl.DataFrame({name: COLUMNS[data.draw(columns)] for name in header.split(",")})
    check(tmp_path_factory, parquet(frame), options)

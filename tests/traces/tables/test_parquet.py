from datetime import date, datetime, time, timedelta

import polars as pl
import pytest

from dcep.errors import InputError
from dcep.traces import text

WALK = pl.DataFrame({"node": ["007", "007"], "time": [3600, 3610], "x": [0, 3], "y": [0.0, 4.0]})
MOMENTS = pl.Series([datetime(1970, 1, 1, 1), datetime(1970, 1, 1, 1, 0, 10)])


@pytest.mark.parametrize(
    "columns",
    [
        {},
        {"time": MOMENTS.dt.cast_time_unit("ns")},
        {"time": MOMENTS.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo")},
        {"time": MOMENTS.cast(pl.String)},
        {"time": pl.Series([timedelta(seconds=3600), timedelta(seconds=3610)])},
        {"time": pl.Series([time(1), time(1, 0, 10)]), "date": date(1970, 1, 1)},
        {"time": MOMENTS.dt.time(), "date": datetime(1970, 1, 1)},
        {"node": pl.col("node").cast(pl.Categorical), "x": pl.col("x").cast(pl.Decimal(9, 2))},
        {"geometry": b"\xff", "tags": pl.Series([[1], [2]]), "nothing": None},
    ],
)
def test_positions_of_any_type(read, columns):
    recording = read(WALK.with_columns(**columns))
    assert (recording.format, recording.start_s, recording.end_s) == ("parquet", 3600, 3610)
    assert recording.path_m == {"007": 5}


def test_contacts_and_readings(read):
    contacts = read(pl.DataFrame({"a": [1], "b": [2.0], "start": [3], "end": [4]}))
    assert (contacts.format, contacts.content.labels, contacts.end_s) == ("contacts", ("1", "2"), 4)
    readings = read(pl.DataFrame({"time": [1, 2], "door": [True, None], "hall": [1.5, 2.5]}))
    assert (readings.format, readings.content.attributes["value"].tolist()) == ("sensor", [1, 1.5, 2.5])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (WALK.with_columns(y=pl.Series([0.0, float("nan")])), ":2: .*finite"),
        (WALK.with_columns(time=pl.Series([None, 1])), ":1: .*a time"),
        (WALK.with_columns(x=date(2024, 1, 1)), ":1: .*expected numbers"),
        (WALK.clear(), ":1: no rows"),
        (pl.DataFrame({"foo": [1]}), ":1: no column for.*option columns"),
    ],
)
def test_a_fault_names_its_row(read, frame, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(frame)


def test_a_cut_off_file_is_refused(read, tmp_path):
    WALK.write_parquet(tmp_path / "whole")
    with pytest.raises(InputError, match=r"trace\.dat: .*Parquet"):
        read((tmp_path / "whole").read_bytes()[:-20])


def test_the_unpacked_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(text, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="the limit"):
        read(pl.DataFrame({"t": [0] * 9000, "x": 0, "y": 0}))

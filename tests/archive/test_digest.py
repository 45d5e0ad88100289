import hashlib
import struct

import polars as pl
import pytest

from dcep.archive.digest import canonical, frame_digest
from dcep.archive.runlog import _texts

ROWS = [
    (1, -(2**63), 0.5, "plain", [1, 2]),
    (None, None, None, None, None),
    (0, 2**63 - 1, -0.0, "", []),
    (-7, 0, float("inf"), 'a "b", é\\\t\r', [-5]),
    (7, 0, float("nan"), "12", [3]),
]
SCHEMA = {"a": pl.Int32, "b": pl.Int64, "c": pl.Float64, "d": pl.String, "e": pl.List(pl.Int64)}


def cell(value):
    """As docs/archive.md has it."""
    if isinstance(value, float):
        return str(*struct.unpack("q", struct.pack("d", value)))
    if isinstance(value, list):
        value = " ".join(map(str, value))
    return (
        ""
        if value is None
        else '"' + value.replace('"', '""') + '"'
        if isinstance(value, str)
        else str(value)
    )


def text(rows):
    return "".join(",".join(map(cell, row)) + "\n" for row in rows).encode()


@pytest.mark.parametrize("times", [1, 500])
def test_few_rows_and_many_have_the_documented_text(times):
    frame = pl.DataFrame(ROWS * times, SCHEMA, orient="row")
    assert frame_digest(frame) == hashlib.sha256(text(ROWS * times)).hexdigest()
    for index, name in enumerate(SCHEMA):
        assert bytes(canonical(frame.select(name))) == text([row[index]] for row in ROWS * times)


@pytest.mark.parametrize("word", ["one line", "two\nlines"])
def test_the_text_is_cut_where_runs_end(word):
    rows = [(1, 1, 1.0, word, []), *ROWS] * 400
    pieces = _texts(pl.DataFrame(rows, SCHEMA, orient="row"), [1, 2000, 399])
    assert list(map(bytes, pieces)) == [text(rows[:1]), text(rows[1:2001]), text(rows[2001:])]

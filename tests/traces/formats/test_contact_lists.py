import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import (
    HAGGLE,
    SOCIOPATTERNS,
    contacts,
    read,
    result,
)


def test_haggle_merges_a_pair_s_intervals_and_keeps_instants(tmp_path):
    trace = read(tmp_path, HAGGLE + "7 7 0 500 1 0\n")
    assert contacts(trace) == [
        ("2", "10", 0, 5),
        ("1", "2", 30, 90),
        ("1", "10", 100, 150.5),
        ("1", "10", 400, 400),
    ]
    assert trace.warnings == ("1 rows join a node to itself, and were skipped (the first at line 6)",)


def test_haggle_reads_past_a_header_if_named(tmp_path):
    trace = read(tmp_path, "Imotes\nid1 id2 start end count gap\n" + HAGGLE, format="haggle")
    assert result(trace) == result(read(tmp_path, HAGGLE))
    assert trace.warnings == ("1 lines above the data were skipped",)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 2 90 80 1 0", "an end that is not before the start"),
        ("1 2 90 91", "cut off"),
        ("1 2 90 91 1 0 7", "has more"),
        ("1 -1 90 91 1 0", "expected a node"),
    ],
)
def test_haggle_names_a_bad_row(tmp_path, row, cause):
    with pytest.raises(InputError, match=f"trace:6: .*{cause}"):
        read(tmp_path, HAGGLE + row)


def test_times_may_have_another_unit(tmp_path):
    assert contacts(read(tmp_path, "ann bob 1500 4000\n", time_unit="ms")) == [("ann", "bob", 1.5, 4)]


@pytest.mark.parametrize(
    "content",
    [
        SOCIOPATTERNS,
        SOCIOPATTERNS.replace(" ", "\t").replace("\n", "\t3A\tTeachers\n"),
        SOCIOPATTERNS.replace("\n", " 1 2\n"),
        "t i j\n" + SOCIOPATTERNS,
        "# t i j\n" + SOCIOPATTERNS,
        "t\ti\tj\tDateTime\n" + SOCIOPATTERNS.replace(" ", "\t").replace("\n", "\t13/06/2019 05:50\n"),
        "i,j,t\n15,3,120\n3,15,140\n15,100,140\n15,3,200\n",
        ",contact_time,day,id1,id2\n0,120,1,15,3\n1,140,1,3,15\n2,140,1,15,100\n3,200,1,15,3\n",
    ],
)
def test_a_sociopatterns_row_is_the_20_s_before_it(tmp_path, content):
    trace = read(tmp_path, content)
    assert contacts(trace) == [("3", "15", 100, 140), ("15", "100", 120, 140), ("3", "15", 180, 200)]
    assert (trace.format, trace.start_s, trace.end_s, trace.warnings) == ("sociopatterns", 100, 200, ())


@pytest.mark.parametrize(("period_s", "cause"), [(0.1, "shorter"), (300, "all longer")])
def test_another_period_is_noticed_and_can_be_set(tmp_path, period_s, cause):
    content = "".join(f"{step * period_s:g} {1 + step % 2} {2 - step % 2}\n" for step in range(1, 21))
    (warning,) = read(tmp_path, content).warnings
    assert f"19 steps between times are {cause}" in warning and "period_s" in warning
    trace = read(tmp_path, content, period_s=period_s)
    assert (contacts(trace), trace.warnings) == ([("1", "2", 0, 20 * period_s)], ())

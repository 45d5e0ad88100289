import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import (
    ONE_CONNECTIONS,
    ONE_MOVEMENT,
    at,
    contacts,
    read,
    result,
)


def test_movement_is_timed_by_its_samples_and_holds_the_last(tmp_path):
    trace = read(tmp_path, ONE_MOVEMENT)
    assert (trace.content.labels, trace.start_s, trace.end_s, trace.warnings) == (("3", "7"), 1, 21, ())
    assert [at(trace, "7", time) for time in (6, 16, 99)] == [(20.5, 10), (30.5, 50), (30.5, 100)]
    assert at(trace, "3", 20) == (500, 600)


def test_the_bounds_shift_nothing_and_may_have_heights(tmp_path):
    trace = read(tmp_path, "100 200 -50 50 -50 50 0 9\n100 p1 -10 20 3\n110 p1 10 20 3\n")
    assert at(trace, "p1", 105) == (0, 20)


def test_movement_without_bounds_is_read_if_named(tmp_path):
    rows = ONE_MOVEMENT.partition("\n")[2]
    assert result(read(tmp_path, rows, format="one-movement")) == result(read(tmp_path, ONE_MOVEMENT))


def test_either_side_ends_a_connection(tmp_path):
    trace = read(tmp_path, ONE_CONNECTIONS)
    assert contacts(trace) == [("1", "2", 0.5, 4.5), ("2", "10", 1, 8), ("1", "2", 6, 9.25)]
    assert (trace.start_s, trace.end_s, trace.warnings) == (0.5, 9.25, ())


def test_what_is_skipped_or_repaired_is_counted(tmp_path):
    events = """\
        0 C M1 p1 p9 100k
        1 CONN p1 c2 down
        2 CONN p1 c2 up
        3 CONN c2 p1 up
        3 S M1 p1 c2
        7 CONN p1 c3 down
        4 CONN p1 c3 up
        9 DR M1 p1"""
    trace = read(tmp_path, events)
    assert contacts(trace) == [("c2", "p1", 2, 7), ("c3", "p1", 4, 7)]
    assert (trace.start_s, trace.end_s) == (1, 7)
    assert trace.warnings == (
        "3 message events were skipped",
        "1 events were out of time order, and were sorted",
        "2 events found their link already up or down, and were skipped",
        "1 links were still up, and end at the last event",
    )


def test_nodes_are_in_contact_while_any_of_their_interfaces_is(tmp_path):
    events = "0 CONN 1 2 up wlan\n1 CONN 1 2 up bt\n2 CONN 1 2 down wlan\n5 CONN 1 2 down bt\n"
    assert contacts(read(tmp_path, events)) == [("1", "2", 0, 5)]


def test_messages_alone_are_no_trace(tmp_path):
    with pytest.raises(InputError, match="trace:2: no contacts"):
        read(tmp_path, "1 C M1 1 2 100\n2 C M2 1 2 100\n")

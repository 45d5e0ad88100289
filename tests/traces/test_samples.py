import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from dcep.traces.base import ReadOptions, Samples
from dcep.traces.samples import recording_of


def record(rows, geographic=False, **options):
    """Rows of label, time, x and segment."""
    labels = list(dict.fromkeys(row[0] for row in rows))
    time_s, x, segment = np.array([row[1:] for row in rows], float).T
    node = np.array([labels.index(row[0]) for row in rows])
    samples = Samples(labels, node, time_s, x, np.zeros(len(x)), geographic, segment.astype(int))
    return recording_of(Path("trace"), samples, ReadOptions(**options))


def plainly(track, time, max_gap_s, always_present):
    """Where a node is at a time that is none of its samples'."""
    before, after = [row for row in track if row[1] < time], [row for row in track if row[1] > time]
    if not before or not after:
        return (after[0] if after else before[-1])[2] if always_present else math.nan
    (_, start, here, segment), (_, end, there, next_segment) = before[-1], after[0]
    if segment != next_segment or end - start > max_gap_s:
        return math.nan
    return here + (there - here) * (time - start) / (end - start)


@pytest.mark.slow
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["10", "2", "b"]), st.integers(0, 9), st.integers(-9, 9), st.integers(0, 1)
        ),
        min_size=1,
    ),
    st.sampled_from([2, 99]),
    st.booleans(),
)
def test_against_a_plain_reading_of_the_rules(rows, max_gap_s, always_present):
    movement = record(rows, max_gap_s=max_gap_s, always_present=always_present).content
    assert list(movement.labels) == [label for label in ("2", "10", "b") if label in {row[0] for row in rows}]
    times = np.arange(-0.5, 10)
    for node, label in enumerate(movement.labels):
        track = sorted((row for row in rows if row[0] == label), key=lambda row: row[1])
        expected = [plainly(track, time, max_gap_s, always_present) for time in times]
        assert [movement.position(node, time)[0] for time in times] == pytest.approx(expected, nan_ok=True)


def test_a_path_crosses_gaps_but_not_segments():
    rows = [("a", 0, 0, 0), ("a", 50, 3, 0), ("a", 51, 10, 1), ("a", 52, 11, 1), ("b", 0, 7, 0)]
    assert record(rows, max_gap_s=5).path_m == {"a": 4, "b": 0}


def test_what_is_odd_is_counted():
    times = [1, 0, 2, 2, 3, 4, 5, 500]
    rows = [("a", time, 20 if time == 500 else 0, 0) for time in times]
    assert [warning[:20] for warning in record(rows, geographic=True).warnings] == [
        "1 samples were out o",
        "1 samples repeat the",
        "1 samples lie over 1",
        "1 gaps between sampl",
    ]


def test_a_long_track_loses_no_step():
    recording = record([(label, time, time, 0) for time in range(20_000) for label in "ba"])
    assert recording.path_m == {"a": 19_999, "b": 19_999}
    assert recording.content.track(1)[1:-1, 1].tolist() == list(range(20_000))

import math
from itertools import accumulate

import pytest

from tests.traces.formats.text_files import at, read

DEGREE_M = 111_195


def table(**nodes):
    """Each node's steps, as seconds and metres northward."""
    rows = (
        f"{node},{1_700_000_000 + time},{59.9 + north / DEGREE_M:.7f},10.7\n"
        for node, steps in nodes.items()
        for time, north in accumulate(steps, lambda a, b: (a[0] + b[0], a[1] + b[1]), initial=(0, 0))
    )
    return "id,timestamp,lat,lon\n" + "".join(rows)


def absent_s(trace):
    movement = trace.content
    spans = [movement.track(node)[[0, -1], 0] for node in range(movement.nodes)]
    return [end - start - present for (start, end), present in zip(spans, movement.presence_s(), strict=True)]


WALK = [(10, 11)] * 19
GAP = (7010, 5350)


def test_each_node_is_judged_by_its_own_rate(tmp_path):
    content = table(ferry=[(7200, 9000)] * 3, kiosk=[(600, 0)] * 12, van=[*WALK, GAP, *WALK])
    trace = read(tmp_path, content)
    assert at(trace, "van", 1_700_003_600) is None and absent_s(trace) == [0, 0, 7010]
    assert [warning[:6] for warning in trace.warnings] == ["1 gaps"]
    bridged = read(tmp_path, content, max_gap_s=math.inf)
    assert (absent_s(bridged), bridged.warnings, bridged.path_m) == ([0, 0, 0], (), trace.path_m)
    assert absent_s(read(tmp_path, content, max_gap_s=7100)) == [21_600, 0, 0]


@pytest.mark.parametrize(
    ("steps", "seconds"),
    [
        pytest.param([*WALK, (7200, 35), *WALK], 0, id="parked, with jitter"),
        pytest.param([*WALK, (7200, 120), *WALK], 7200, id="turns up down the road"),
        pytest.param([*[(8, 100)] * 9, (7200, 130), *[(8, 100)] * 9], 0, id="logs every 100 m"),
        pytest.param([*[(60, 900)] * 9, (7200, 900), *[(60, 900)] * 9], 7200, id="a step is far"),
        pytest.param([*WALK, (60, 500), *WALK], 0, id="a few lost fixes"),
        pytest.param([*[(0.125, 3)] * 9, (4, 96), (0.125, 3)], 0, id="a moment"),
        pytest.param([GAP], 0, id="two samples"),
        pytest.param([(10, 11), GAP], 7010, id="three samples"),
        pytest.param([GAP, *WALK, GAP, GAP, GAP, *WALK, GAP], 35_050, id="stray fixes"),
        pytest.param([*[(1, 9)] * 600, *[(180, 1500)] * 12, *[(1, 9)] * 600], 0, id="slows its rate"),
        pytest.param([*[(600, 0)] * 200, *WALK, (900, 2000), *WALK], 900, id="is quick while it moves"),
        pytest.param([(0, 0), (0, 0), (60, 600)] * 9, 0, id="repeats its rows"),
    ],
)
def test_what_is_a_gap(tmp_path, steps, seconds):
    assert absent_s(read(tmp_path, table(a=steps))) == [seconds]


def test_samples_in_metres_are_cut_and_waypoints_are_not(tmp_path):
    points = [(0, 0), (1, 5), (2, 10), (900, 40), (901, 45)]
    samples = "0 901 0 99 0 99\n" + "".join(f"{time} 0 {x} 7\n" for time, x in points)
    waypoints = " ".join(f"{time} {x} 7" for time, x in points)
    disaster_area = "".join(f"{time}\n{x}\n7\n0\n" for time, x in points)
    found = [at(read(tmp_path, content), "0", 451) for content in (samples, waypoints, disaster_area)]
    assert found == [None, (25, 7), (25, 7)]


def test_a_receiver_with_two_fixes_goes_by_the_others(tmp_path):
    trace = read(tmp_path, table(bus=WALK, parked=[(7010, 5)], van=[GAP], walker=[(10, 11)]))
    assert absent_s(trace) == [0, 0, 7010, 0]

import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import (
    BONNMOTION,
    at,
    read,
)


def test_a_line_is_a_node_that_rests_outside_its_waypoints(tmp_path):
    trace = read(tmp_path, BONNMOTION)
    assert (trace.content.labels, trace.start_s, trace.end_s, trace.warnings) == (("0", "1", "2"), 0, 30, ())
    assert [at(trace, "0", time) for time in (5, 20)] == [(20.5, 20), (30.5, 40)]
    assert [at(trace, "1", time) for time in (0, 15, 99)] == [(100, 0), (50, 25), (0, 50)]
    assert at(trace, "2", 10) == (-7.25, 8)


def test_the_order_of_times_tells_3d_whatever_the_params_say(tmp_path):
    (tmp_path / "trace.params").write_text("J=2D\n")
    trace = read(tmp_path, "#3D\n0.0 10.0 5.0 9.0 10.0 30.0 5.0 9.0 20.0 3.0 7.0 0.0\n")
    assert at(trace, "0", 5) == (20, 5)
    assert trace.warnings == ("2 heights were ignored",)


def test_numbers_that_fit_2d_and_3d_need_the_option(tmp_path):
    line = "0 1 2 3 4 5 6 7 8 9 10 11\n"
    with pytest.raises(InputError, match=r"trace:1: .*option dimensions"):
        read(tmp_path, line)
    assert at(read(tmp_path, line, dimensions=2), "0", 3) == (4, 5)
    assert at(read(tmp_path, line, dimensions=3), "0", 4) == (5, 6)


def test_the_wrong_dimensions_are_refused(tmp_path):
    with pytest.raises(InputError, match="trace:1: 9 values do not make waypoints of 4"):
        read(tmp_path, BONNMOTION, dimensions=3)


def test_time_may_not_run_backwards(tmp_path):
    with pytest.raises(InputError, match=r"trace:4: .*backwards"):
        read(tmp_path, BONNMOTION + "9.0 1.0 1.0 8.0 2.0 2.0\n")


def test_a_line_may_be_longer_than_those_of_other_formats(tmp_path):
    trace = read(tmp_path, " ".join(f"{time:.9f} {time / 2:.9f} 7.000000000" for time in range(30_000)))
    assert at(trace, "0", 29_999) == (14_999.5, 7)


def test_the_static_model(tmp_path):
    trace = read(tmp_path, "0.0 1.5 2.5\n0.0 30.25 4.0\n")
    assert (trace.format, at(trace, "1", 50)) == ("bonnmotion", (30.25, 4))


@pytest.mark.parametrize("height", ["", " 0.0"])
def test_the_disaster_area_model_switches_nodes_off_and_on(tmp_path, height):
    waypoints = ["0 5 5 0", "10 15 5 2", "20 90 90 0", "30 15 5 1", "40 5 5 0", "0 7 8 0", "40 7 48 0"]
    values = " ".join(waypoint[:-2] + height + waypoint[-2:] for waypoint in waypoints)
    trace = read(tmp_path, values.replace(" ", "\n"))
    assert [at(trace, "0", time) for time in (5, 10, 20, 30, 35)] == [
        (10, 5),
        (15, 5),
        None,
        (15, 5),
        (10, 5),
    ]
    assert at(trace, "1", 10) == (7, 18)

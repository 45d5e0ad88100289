import gzip
import math

import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import (
    SUMO,
    at,
    read,
    result,
)

FLAG = '<fcd-output.geo value="true"/>'
DEGREES = """\
<fcd-export>
<timestep time="0"><vehicle id="v" x="13.400000" y="52.500000"/></timestep>
<timestep time="9"><vehicle id="v" x="13.400000" y="52.501000"/></timestep>
</fcd-export>"""


def test_nodes_are_present_from_their_first_timestep_to_their_last(tmp_path):
    trace = read(tmp_path, SUMO)
    assert (trace.content.labels, trace.start_s, trace.end_s, trace.warnings) == (("ann", "car#1"), 1, 4, ())
    assert [at(trace, "car#1", time) for time in (0.9, 1.5, 2, 2.1)] == [None, (15, -5), (20, -5), None]
    assert at(trace, "ann", 3) == (1, 3)


def test_a_person_and_a_vehicle_with_one_id_are_two_nodes(tmp_path):
    trace = read(tmp_path, SUMO.replace("car#1", "0").replace("ann", "0"))
    assert (at(trace, "0", 2), at(trace, "person 0", 2)) == ((20, -5), (1, 2))


def test_containers_are_counted_and_skipped(tmp_path):
    trace = read(tmp_path, SUMO.replace("person", "container"))
    assert trace.content.labels == ("car#1",)
    assert trace.warnings[0].startswith("2 records of containers")


def drive(places, speed="10", step_s=1, empty_steps=True):
    """A vehicle's x at each timestep, or None."""
    given = f' speed="{speed}"' * bool(speed)
    steps = (
        f'<timestep time="{step * step_s}">'
        + f'<vehicle id="v" x="{x}" y="500"{given}/>' * (x is not None)
        + "</timestep>"
        for step, x in enumerate(places)
        if empty_steps or x is not None
    )
    return f"<fcd-export>{''.join(steps)}</fcd-export>"


@pytest.mark.parametrize(
    "content",
    [
        drive([0, 10, None, 30, 40]),
        drive([0, 10, *[None] * 10, 3000, 3010]),
        drive([0, 10, 300, 310]),
        drive([0, 10, 300, 310], speed="10,0"),
        drive([0, 10, None, 3000, 3010], speed=""),
        drive([0, 10, None, 3000, 3010], empty_steps=False),
        drive([0, 10, *[None] * 100, 3000, 3010], empty_steps=False),
    ],
)
def test_a_teleport_is_an_absence_and_no_part_of_the_path(tmp_path, content):
    trace, bridged = read(tmp_path, content), read(tmp_path, content, max_gap_s=math.inf)
    assert (at(trace, "v", 1), at(trace, "v", 1.5), trace.path_m) == ((10, 500), None, {"v": 20})
    assert [warning[:11] for warning in trace.warnings] == ["1 teleports"]
    assert at(bridged, "v", 1.5) and bridged.path_m["v"] > 20
    assert read(tmp_path, content, max_gap_s=0.5).content.presence_s() == [0]


@pytest.mark.parametrize(
    "content",
    [
        drive([0, 10, None, None, 10, 20]),  # parked
        drive([0, 40, 80], speed="40"),
        drive([0, 700, 1400], speed="0", step_s=60),  # from one red light to the next
        drive([0, 10, 80], speed=""),
        drive([0, None, 20, None, 40, None, 60, None, 80]),
        drive([*[0] * 15, *[150] * 15, 300]),  # mesoscopic
    ],
)
def test_what_a_vehicle_can_drive_is_no_teleport(tmp_path, content):
    trace = read(tmp_path, content)
    assert (trace.warnings, trace.content.presence_s()) == ((), [trace.end_s])


def test_a_teleport_in_degrees(tmp_path):
    content = drive([13.4, 13.4001, 13.41, 13.4101]).replace('"500"', '"52.5"')
    trace = read(tmp_path, content, coordinates="degrees")
    assert [at(trace, "v", time) is None for time in (0.5, 1.5, 2.5)] == [False, True, False]


def test_human_readable_times(tmp_path):
    trace = read(tmp_path, SUMO.replace('"1.00">', '"00:00:01.50">').replace('"4.00">', '"1:02:03:04">'))
    assert (trace.start_s, trace.end_s) == (1.5, 93_784)


@pytest.mark.parametrize(
    ("content", "options", "length_m"),
    [
        (f"<!-- {FLAG} -->{DEGREES}", {}, 111.195),
        (DEGREES.replace("<fcd-export>", f"<fcd-export><metadata>{FLAG}</metadata>"), {}, 111.195),
        (DEGREES, {"coordinates": "degrees"}, 111.195),
        (f"<!-- {FLAG} -->{DEGREES}", {"coordinates": "metres"}, 0.001),
    ],
)
def test_the_flag_or_the_option_tells_degrees(tmp_path, content, options, length_m):
    assert read(tmp_path, content, **options).path_m["v"] == pytest.approx(length_m, rel=1e-5)


@pytest.mark.parametrize(
    "content",
    [
        DEGREES,
        SUMO.replace("generated", FLAG).replace("20.00", "80.00"),
        SUMO.replace("generated", FLAG).replace("20.00", "800.00"),
    ],
)
def test_numbers_that_belie_the_flag_need_the_option(tmp_path, content):
    with pytest.raises(InputError, match=r"trace:\d: .*option coordinates"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "1">]><fcd-export>&e;</fcd-export>', "1: entities"),
        ('<!DOCTYPE a SYSTEM "a.dtd">\n<fcd-export>&e;</fcd-export>', "2: entities"),
        ("<fcd-export>" + "<a>" * 100, "1: elements are nested"),
        ("\n\n" + SUMO[: SUMO.index("<person")], "10: the XML is cut off"),
        (SUMO.replace(' x="20.00"', ""), "7: the attribute x is missing"),
        ('<fcd-export><timestep time="0"/></fcd-export>', "1: no vehicle"),
        ('<fcd-export><vehicle id="a" x="1" y="1"/></fcd-export>', "1: <vehicle> stands outside"),
    ],
)
def test_a_fault_names_its_line(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"trace:{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("limit", "cause"), [("text.MAX_UNPACKED_BYTES", "larger than"), ("formats._xml.MAX_TAG_BYTES", "longer")]
)
def test_sizes_are_limited(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(f"dcep.traces.{limit}", 10_000)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, gzip.compress(b'<fcd-export><a b="' + b"c" * 20_000))


def test_a_long_file_of_short_tags_passes_the_limit_on_tags(tmp_path, monkeypatch):
    monkeypatch.setattr("dcep.traces.formats._xml.MAX_TAG_BYTES", 10_000)
    padded = SUMO.replace("</fcd-export>", f'<note text="{"é" * 1000}"/>' * 2500 + "</fcd-export>")
    assert result(read(tmp_path, padded)) == result(read(tmp_path, SUMO))

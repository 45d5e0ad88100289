import gzip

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


def test_a_teleport_is_bridged_and_counted(tmp_path):
    content = SUMO.replace('"5.00"/>', '"5.00"><vehicle id="car#1" x="50" y="-5"/></timestep>')
    trace = read(tmp_path, content)
    assert at(trace, "car#1", 4) == (40, -5)
    assert trace.warnings[0].startswith("1 absences")
    assert at(read(tmp_path, content, max_gap_s=2), "car#1", 4) is None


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
    ("limit", "cause"), [("MAX_UNPACKED_BYTES", "larger than"), ("MAX_TAG_BYTES", "longer")]
)
def test_sizes_are_limited(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(f"dcep.traces.formats._xml.{limit}", 10_000)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, gzip.compress(b'<fcd-export><a b="' + b"c" * 20_000))


def test_a_long_file_of_short_tags_passes_the_limit_on_tags(tmp_path, monkeypatch):
    monkeypatch.setattr("dcep.traces.formats._xml.MAX_TAG_BYTES", 10_000)
    padded = SUMO.replace("</fcd-export>", f'<note text="{"é" * 1000}"/>' * 2500 + "</fcd-export>")
    assert result(read(tmp_path, padded)) == result(read(tmp_path, SUMO))

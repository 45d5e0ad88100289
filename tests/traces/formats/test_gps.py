import re

import pytest

from dcep.errors import InputError
from tests.traces.formats.text_files import (
    GEOLIFE,
    GPX,
    at,
    read,
    result,
)

MILLIDEGREE_M = 111.195  # of latitude; of longitude, half as much at 60 degrees north
FIRST = "2001-09-09T01:46:40Z"  # 10^9 s


def test_a_receiver_is_absent_between_its_segments(tmp_path):
    trace = read(tmp_path, GPX)
    assert (trace.content.labels, trace.start_s, trace.end_s) == (("trace",), 1e9, 1e9 + 40.5)
    assert trace.path_m["trace"] == pytest.approx(2 * MILLIDEGREE_M, abs=0.05)
    assert [at(trace, "trace", 1e9 + time) is None for time in (5, 20, 35)] == [False, True, False]
    (x0, y0), (x1, y1) = at(trace, "trace", 1e9), at(trace, "trace", 1e9 + 10)
    assert (x1 - x0, y1 - y0) == pytest.approx((0, MILLIDEGREE_M), abs=0.01)
    assert trace.warnings == (
        "1 track points have no time, and were skipped",
        "1 waypoints and route points were skipped",
    )


@pytest.mark.parametrize(
    "content",
    [
        re.sub(r"<(/?)(?=[a-z])", r"<\1g:", GPX).replace("xmlns=", "xmlns:g="),
        GPX.replace("GPX/1/1", "GPX/1/0").replace("\n", ""),
        GPX.replace("</trkseg><trkseg>", "</trkseg></trk><trk><trkseg/></trk><trk><trkseg>"),
        GPX.replace("</trkpt>", "<extensions><x:time>3</x:time></extensions></trkpt>"),
        GPX.replace("trkpt", "TrkPt").replace("lat=", "LAT="),
        *(
            GPX.replace(FIRST, time)
            for time in (
                "2001-09-09T03:46:40+02:00",
                "2001-09-08T20:16:40.000-0530",
                "\n 2001-09-09t01:46:40z ",
                "2001-09-09T01:46:40",
                "2001/9/9 1:46:40 UTC",
                f"<![CDATA[{FIRST}]]>",
            )
        ),
    ],
)
def test_gpx_as_other_programs_write_it(tmp_path, content):
    assert result(read(tmp_path, content)) == result(read(tmp_path, GPX))


def test_a_date_that_does_not_start_with_its_year_needs_the_option(tmp_path):
    content = GPX.replace(FIRST, "08/09/2001 01:46:40")
    with pytest.raises(InputError, match=r"trace:6: .*day_first"):
        read(tmp_path, content)
    assert read(tmp_path, content, day_first=True).start_s == 1e9 - 86_400
    assert read(tmp_path, content, day_first=False).start_s == 1e9 - 31 * 86_400


def test_a_copy_of_a_track_is_not_woven_into_it(tmp_path):
    track = GPX[GPX.index("<trk>") : GPX.index("</gpx>")]
    trace = read(tmp_path, GPX.replace(track, 2 * track))
    assert result(trace) == result(read(tmp_path, GPX))
    assert "4 track points fall in the time of an earlier segment, and were skipped" in trace.warnings


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (FIRST, "2001-09-09", "6: expected a time"),
        (FIRST, "2001-13-09T01:46:40Z", "6: expected a time"),
        ('lat="60.001"', 'lat="91"', "7: .*not on Earth"),
        ('lat="60.001"', "", "7: the attribute lat is missing"),
        ("time>", "name>", "1: no track point has a time"),
    ],
)
def test_gpx_names_a_fault(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=f"trace:{cause}"):
        read(tmp_path, GPX.replace(old, new))


def test_geolife_is_in_utc(tmp_path):
    trace = read(tmp_path, GEOLIFE, max_gap_s=86_400)
    assert (trace.start_s, trace.end_s, trace.warnings) == (1_224_763_200, 1_224_806_400, ())
    assert trace.path_m["trace"] == pytest.approx(3 * MILLIDEGREE_M, abs=0.01)


@pytest.mark.parametrize(
    "content",
    [
        GEOLIFE.split("\n", 6)[6],
        GEOLIFE.replace(",", ";").replace(".", ","),
        GEOLIFE.replace(",", "\t"),
        GEOLIFE.replace("2008-10-23", "23.10.08")
        .replace("2008-10-24", "10/24/2008")
        .replace("16666667", "17"),
        GEOLIFE.replace("12:00:00", "12:00:00 PM").replace("13:00:00", "1:00:00 PM"),
    ],
)
def test_geolife_as_a_spreadsheet_saves_it(tmp_path, content):
    assert result(read(tmp_path, content)) == result(read(tmp_path, GEOLIFE))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GEOLIFE.replace("40.0,", "400.1,"), "7: .*at most 90"),
        (GEOLIFE[:-2], "9: .*expected a time"),
        (GEOLIFE[: GEOLIFE.index("40.0,")], "[1-6]: "),
    ],
)
def test_geolife_names_a_fault(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"trace:{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(("place", "fix"), [('lat="0" lon="0"', ""), ('lat="61" lon="9"', "<fix>none</fix>")])
def test_a_track_point_without_a_fix_is_skipped(tmp_path, place, fix):
    points = ('lat="60" lon="9"', "<fix>3d</fix>"), (place, fix), ('lat="60.001" lon="9"', "")
    track = "".join(
        f"<trkpt {where}><time>2024-01-01T00:00:0{n}Z</time>{more}</trkpt>"
        for n, (where, more) in enumerate(points)
    )
    trace = read(tmp_path, f"<gpx><trk><trkseg>{track}</trkseg></trk></gpx>")
    assert trace.path_m["trace"] == pytest.approx(MILLIDEGREE_M, abs=0.01)
    assert trace.warnings == ("1 track points have no fix, and were skipped",)


def test_so_is_geolife_s(tmp_path):
    first = next(line for line in GEOLIFE.splitlines() if line.count(":") == 2)
    lost = GEOLIFE.replace(first, f"{first}\n0,0,{first.split(',', 2)[2]}")
    assert read(tmp_path, lost).path_m == read(tmp_path, GEOLIFE).path_m

import pytest

from dcep.errors import InputError

EVENING = 1_706_725_800  # 2024-01-31 18:30:00 UTC


def table(*times, header="time"):
    return f"{header};x;y\n" + "".join(f"{time};0;0\n" for time in times)


@pytest.mark.parametrize(
    "spelling",
    [
        *("1706725800", "1706725800000", "1706725800000000", "1706725800000000000", "1.7067258e9"),
        *("2024-01-31T18:30:00Z", "2024-01-31 18:30", "2024-01-31 18:30:00 UTC", " 2024-01-31t18:30:00z "),
        *("2024-01-31T19:30:00+01:00", "2024-01-31 13:00:00.000-0530", "2024-02-01 02:30:00+08"),
        *("2024-01-31 19:30:00 +01:00", "2024-01-31 18:30:00,000", "2024/1/31 18:30", "1/31/24 18:30"),
        *("20240131T183000Z", "20240131183000", "202401311830"),
        *("31/01/2024 18:30", "1/31/2024 6:30:00 PM", "31.01.2024, 18:30:00", "31.1.24 18:30"),
        *("31 Jan 2024 18:30", "31-JAN-24 6:30 pm", "January 31st, 2024 at 6:30 PM", "2024-Jan-31 18:30"),
        *("2024-01-31 20:30:00 GMT+2", "2024/01/31 06:30:00 PM"),
        *("Wed, 31 Jan 2024 18:30:00 GMT", "Wed Jan 31 18:30:00 2024", "Wed Jan 31 20:30:00 +0200 2024"),
    ],
)
def test_spellings_of_one_moment(read, spelling):
    assert read(table(spelling)).start_s == EVENING


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("date;time", "2024-01-31;18:30"),
        ("Time;Date", "6:30:00 PM;1/31/2024"),
        ("date;time", "31.01.2024;18.30.00"),
        ("date;time", "20240130;42:30:00"),
        ("date;time", "2024-01-31 00:00:00;19:30:00+01:00"),
        ("date;timestamp", "2024-01-31;1706725800"),
        ("date;hour;minute", "2024-01-31;18;30"),
        ("year;month;day;hour;minute;second", "2024;1;31;18;30;0"),
        ("Date Time, GMT-05:00", "2024-01-31 13:30"),
    ],
)
def test_times_that_the_header_completes(read, header, cells):
    assert read(table(cells, header=header)).start_s == EVENING


def test_one_column_may_mix_spellings(read):
    times = "2024-01-31T18:30:00Z", "2024-01-31T18:30:00.25Z", "2024-01-31T19:30:01.123456789+01:00"
    recording = read(table(*times, "2024-01-31 18:30:02"), always_present=True)
    assert recording.content.corners[:, 0] - EVENING == pytest.approx([0, 0.25, 1.123456, 2], abs=1e-6)
    assert recording.warnings == (
        "1 times have no zone, unlike the rest, and are taken as UTC (the first at line 5)",
    )


def test_the_data_the_header_or_the_option_settles_day_and_month(read):
    february, january = 1_706_745_600, 1_704_153_600
    assert read(table("01/02/2024", "13/02/2024")).start_s == february
    assert read(table("01/02/2024", "01/13/2024")).start_s == january
    assert read(table("01/02/2024", header="Date (dd/mm/yyyy)")).start_s == february
    assert read(table("01/02/2024"), day_first=False).start_s == january


def test_a_date_that_starts_with_its_year_has_its_month_next(read):
    assert read(table("2024/01/02"), day_first=True).start_s == 1_704_153_600


def test_units(read):
    assert read(table(2024013118)).start_s == EVENING - 1800
    assert read(table(90, header="time_min")).start_s == 5400
    assert read(table(1500), time_unit="ms").start_s == 1.5
    assert read(table("25:00:01.5")).start_s == 90_001.5
    assert "time_unit" in read(table(1706725800000)).warnings[0]
    assert "midnight" in read(table("23:59:59", "00:00:01")).warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("01/01/2024", "01/02/2024"), ":3: .*day_first"),
        (table("13/01/2024", "14/01/2024", "01/15/2024"), ":4: "),
        (table("2024-01-31 18:30:00", "2024-01-31 18:30:4"), ":3: "),
        (table("2024-02-28", "2024-02-30"), ":3: "),
        (table("2024-01-31 18:30 CST"), ":2: "),
        (table("24-01-30", "24-01-31"), ":2: .*year.*day_first"),
        (table("Jan 31 18:30"), ":2: "),
        (table("2024-01-31 18:30", "2024-01-31 18:3"), ":3: "),
        (table("12:34.56"), ":2: "),
        (table(1, ""), ":3: "),
        (table(1706725800000, 1706725801), ":3: .*time_unit"),
        (table(45322.7708333333, 45323.7715277778), ":2: .*time_unit"),
        (table(45352.3333333333, 45357.3334606482), ":2: .*time_unit"),
        (table(3, header="time (days)"), ":2: .*time_unit"),
        (table("2024-01-31;183000", header="date;time"), ":1: .*option columns"),
    ],
)
def test_an_unclear_time_is_refused(read, content, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(content)


@pytest.mark.parametrize("clock", ["07:08:09", "7:08:09", "07:08:09.0", "7:08:09 AM"])
def test_the_usual_clock_is_read_as_any_other_is(read, clock):
    recording = read(f"node,time,x,y\na,13/01/1970 00:00:00,0,0\na,13/01/1970 {clock},1,1\n")
    assert (recording.start_s, recording.end_s) == (12 * 86_400, 12 * 86_400 + 7 * 3600 + 8 * 60 + 9)

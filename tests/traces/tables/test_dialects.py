import gzip
import re

import pytest

from dcep.errors import InputError
from dcep.traces import text

CLEAN = "node,time,x,y\nZoë,0,1234.5,-2.25\n007,0,3,4\nZoë,1.5,5,6\n007,2,7,8.125\n"
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "latin-1")),
        gzip.compress(CLEAN.encode("utf-16"), mtime=0),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", "\n,,,\n", "\n \n", ",\n")),
        *(CLEAN.replace(",", separator) for separator in ("\t", ";", "|", " ", "   ", " , ")),
        CLEAN.rstrip(),
        EUROPEAN,
        "sep=;\n" + EUROPEAN.replace("1234", "1.234").replace("-", "−"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace("1234.5", "1 234.5"),
        CLEAN.replace("007", '="007"'),
        re.sub("[^,\n]+", r'"\g<0>"', CLEAN),
        re.sub("[^,\n]+", r' "\g<0>" ', CLEAN),
        CLEAN.replace(HEADER, "Node ID,TIME (s),X [m],Y [m]"),
        "Walks, by time\nDate,2024-01-01,,\n\n" + CLEAN,
        "# " + CLEAN + "# that is all, really, no, more, rows\n",
        CLEAN + "Total,3.5,1249.5,15.875\n",
        "\n".join([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
        "\n".join([f",{HEADER}", *(f"{index},{row}" for index, row in enumerate(ROWS))]),
        "\n".join([f"{HEADER},note", f'{ROWS[0]},"a,\nb"', *ROWS[1:], ""]),
        "\n".join([f"{HEADER},note", f'{ROWS[0]},5" disk', *(f"{row},a;b;c" for row in ROWS[1:])]),
        "\n".join([f"{HEADER},more", *(row + ',"{""a"": 1, ""b"": ""x; y""}"' for row in ROWS)]),
        f"Who,When,Where,\n{CLEAN}",
        f"# columns: {HEADER}\n{CLEAN}",
        f"```\n{CLEAN}```\n",
    ],
)
def test_as_people_save_it(read, saved):
    movement = read(saved, always_present=True).content
    assert movement.labels == ("007", "Zoë")
    assert movement.corners.tolist() == [[0, 3, 4], [2, 7, 8.125], [0, 1234.5, -2.25], [1.5, 5, 6]]


@pytest.mark.parametrize(
    ("rows", "options", "x"),
    [
        ("1,234;5", {"decimal": "comma"}, 1.234),
        ("1,234;5", {"decimal": "point"}, 1234),
        ("1,234;5,5", {}, 1.234),
        ("1,234;5.5", {}, 1234),
        ("1.234;5,5", {}, 1234),
        ("1.234;0.5", {}, 1.234),
        ("1.234;5", {"decimal": "point"}, 1.234),
        ("1.234;5", {"decimal": "comma"}, 1234),
        ("1,234,567;5", {}, 1234567),
    ],
)
def test_the_table_or_the_option_settles_the_decimal_mark(read, rows, options, x):
    assert read(f"x;y\n{rows}\n", **options).content.position(0, 0)[0] == x


def test_labels_that_look_alike(read):
    recording = read("node,t,x,y\nZoë,0,0,0\nZoe\u0308,1,3,4\nZOË,0,0,0\nZOË,1,0,0\n")
    assert recording.path_m == {"ZOË": 0, "Zoë": 5}
    assert "differ only in spelling" in recording.warnings[0]


def test_degrees_have_no_thousands(read):
    assert read("lat;lon\n53,445;-2,925\n").origin == (53.445, -2.925)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ":1: the file is empty"),
        (f"Title\n{HEADER}\n\n", ":2: no rows"),
        ("x;y\n1;2\n1,234;5\n", ":3: .*decimal=comma"),
        ("x;y\n1;2\n1.234;5\n", ":3: .*decimal=comma"),
        ("x\ty\n950\t2\n1.234\t5\n", ":3: .*decimal=comma"),
        ("x;y\n1.5;2\n1,25;5\n", ":3: .*decimal"),
        (CLEAN + "a,3,nan,1\n", ":6: .*finite"),
        (CLEAN + "\n\na,3,1,-inf\n", ":8: .*finite"),
        ("Title\n\n" + CLEAN + "a,3,one,1\n", ":8: column 'x': found 'one'"),
        ('t,x,y,note\n0,0,0,"a\nb"\n1,1,z,c\n', ":4: column 'y'"),
        ('t,x,y,note\n0,0,0,"a\nb",\n1,1,z,c\n', ":4: column 'y'"),
        (CLEAN + "a,3,1,5,2,5\n", ":6: the table has 4 columns, but this row has more"),
        (CLEAN + "a,3", ":6: .*cut off"),
        ("t,x,y,speed\n0,0,0,\n1,1,1\n2,2,2,2\n", ":3: fewer cells"),
        (CLEAN + '"a,3,1,2\nb,3,1,2\n', ":6: a quote"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], ": "),
    ],
)
def test_a_fault_names_its_line(read, content, message):
    with pytest.raises(InputError, match=r"trace\.dat" + message):
        read(content)


@pytest.mark.parametrize(
    ("rest", "warning"),
    [
        ("#3,0,10.5\n", "1 rows are comments"),
        ("t,x,y\n", "1 rows repeat the header"),
    ],
)
def test_what_is_skipped_is_counted(read, rest, warning):
    (found,) = read("t,x,y\n0,0,10.5\n1,0,11.5\n2,0,12.5\n" + rest).warnings
    assert found.startswith(warning)


@pytest.mark.parametrize(
    "content", [gzip.compress(b"t,x,y\n" + b"0,0,0\n" * 9000, mtime=0), b"t,x,y" + b",c" * 99 + b"\n" * 9000]
)
def test_the_unpacked_size_is_limited(read, monkeypatch, content):
    monkeypatch.setattr(text, "MAX_UNPACKED_BYTES", 20_000)
    with pytest.raises(InputError, match="the limit"):
        read(content)


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("t,i,j\n20,1,2\n40,1,2\n", "sociopatterns"),
        ("time,node1,node2\n20,1,2\n40,1,2\n", "sociopatterns"),
        ("Contacts by the time of day\n20 1 2\n40 1 2\n", "sociopatterns"),
        ("1 2 10 20\n1 3 15 40\n", "haggle"),
        ("# node | time\n$node_(0) set X_ 1\n$node_(0) set Y_ 1\n", "ns2"),
    ],
)
def test_other_formats_are_left_to_their_readers(read, content, format):
    assert read(content).format == format


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_a_large_file(read, encoding):
    content = "node,t,x,y\n" + "".join(f"a,{time},{time},0\n" for time in range(30_000)) + '"Zoë",0,1,2\n'
    assert read(content.encode(encoding)).path_m == {"Zoë": 0, "a": 29_999}
    with pytest.raises(InputError, match=":30004: column 'x'"):
        read((content + "\na,0,z,0\n").encode(encoding))


@pytest.mark.parametrize(
    ("row", "outcome"),
    [
        ("a,1970-01-02T00:00:00Z,50.5,8.5", 86_400),
        ("a,1970-01-02T01:00:00.5+01:00,50.5 ,8.5", 86_400.5),
        ("#a,1970-01-02T00:00:00Z,50.5,8.5", 9),
        ("a,1970-01-02T00:00:00Z,,", 9),
        ("\nnode,time,lat,lon", 9),
        ("a,1970-01-02T00:00:0Z,50.5,8.5", "column 'time'"),
        ("a,1970-01-02T00:00:00Z,nan,8.5", "column 'lat'"),
    ],
)
def test_the_last_row_of_a_large_gps_file(read, row, outcome):
    content = "node,time,lat,lon\n" + "a,1970-01-01T00:00:09Z,50.5,8.5\n" * 9000 + row + "\n"
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=f":9002: {outcome}"):
            read(content)
    else:
        assert read(content).end_s == outcome

import gzip
import json
import random
import re
from collections import Counter

import pytest
from hypothesis import given, settings, strategies as st

from dcep.errors import InputError
from dcep.traces.reading import detect, read_trace
from tests.traces.formats.text_files import (
    FILES,
    NS2,
    TABLES,
    at,
    read,
    result,
)

pytestmark = pytest.mark.slow

SAVED = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no last line end": str.rstrip,
}
TYPED = {
    "tabs": lambda text: text.replace(" ", "\t"),
    "aligned": lambda text: text.replace(" ", "\t\t").replace("\n", "\n  "),
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", "),
    "padded": lambda text: ",,,\n" + text.replace(" ", ",").replace("\n", ",,\n"),
    "semicolons": lambda text: text.replace(" ", ";").replace(".", ","),
    "decimal commas": lambda text: text.replace(".", ","),
    "quoted": lambda text: re.sub(r"\S+", r'"\g<0>"', text.replace(".", ",")).replace(" ", ","),
    "case": str.swapcase,
    "comments": lambda text: "# 1 2 3 4\n% made, by; me\n" + text.replace("\n", " # note, 5\n"),
    "title": lambda text: "Run 3 of 10\nExported 2024-05-31\n\n" + text,
    "floats": lambda text: re.sub(r"(?<!\S)[0-9]+(?!\S)", r"\g<0>.0", text),
    "exponents": lambda text: re.sub(r"[0-9.]+", lambda number: f"{float(number[0]):.18e}", text),
}


@pytest.mark.parametrize("name", ["ns2", "geolife", "gpx"])  # one each of lines, a table and XML
@pytest.mark.parametrize("change", SAVED)
def test_files_as_people_save_them(tmp_path, name, change):
    clean = result(read(tmp_path, FILES[name]))
    assert clean[0] == name
    assert result(read(tmp_path, SAVED[change](FILES[name]))) == clean


@pytest.mark.parametrize("name", TABLES)
def test_tables_as_people_type_them(tmp_path, name):
    clean = result(read(tmp_path, TABLES[name]))
    assert clean[0] == name
    for change, typed in TYPED.items():
        if (name, change) != ("one-connections", "decimal commas"):  # `0,5 CONN 1 2 up` may be two cells
            assert result(read(tmp_path, typed(TABLES[name]))) == clean, change


def test_ns2_counts_what_it_skips(tmp_path):
    trace = read(tmp_path, "Scenario 4\n" + NS2)
    assert (trace.start_s, trace.end_s, at(trace, "0", 7)) == (0, 4, (1, 8))
    assert trace.warnings == (
        "1 lines above the data were skipped",
        "1 statements that move no node, such as $god_'s, were skipped",
    )


def test_ns2_jumps_straight_when_both_coordinates_are_set(tmp_path):
    trace = read(tmp_path, NS2 + '$ns_ at 5 "$node_(0) set X_ 50"\n$ns_ at 5 "$node_(0) set Y_ 60"\n')
    assert trace.content.corners.tolist() == [[0, 1, 2], [4, 1, 2], [5, 1, 4], [5, 50, 60]]
    assert trace.warnings[-1] == "1 jumps stop a node that was under way"


@pytest.mark.parametrize(
    ("time", "decimal", "seconds"),
    [("1,500", "point", 1500), ("1,500", "comma", 1.5), ("1.500", "point", 1.5), ("1.500", "comma", 1500)],
)
def test_a_mark_that_may_be_for_thousands_needs_the_option(tmp_path, time, decimal, seconds):
    content = f"1;2;0;1\n1;3;0;{time}\n"
    with pytest.raises(InputError, match=r"trace:2: .*option decimal"):
        read(tmp_path, content)
    assert read(tmp_path, content, decimal=decimal).end_s == seconds


@pytest.mark.parametrize("time", ["1,500.5", "1.500,5", "1 500,5", "1\xa0500,5"])
def test_thousands_that_are_beyond_doubt(tmp_path, time):
    assert read(tmp_path, f"1\t2\t0\t{time}\n").end_s == 1500.5


@pytest.mark.parametrize("bad", ["nan", "-1e999", "#N/A", "1.2.3"])
@pytest.mark.parametrize(
    ("name", "number", "line"),
    [
        ("bonnmotion", "10.5", 1),
        ("one-movement", "500", 3),
        ("one-connections", "0.5", 1),
        ("haggle", "150.5", 1),
        ("sociopatterns", "120", 1),
        ("geolife", "40.001", 8),
        ("gpx", "60.001", 7),
        ("sumo-fcd", "20.00", 7),
    ],
)
def test_what_is_no_finite_number_is_refused_with_its_line(tmp_path, name, number, line, bad):
    with pytest.raises(InputError, match=f"trace:{line}: .*expected a.* number"):
        read(tmp_path, FILES[name].replace(number, bad))


@pytest.mark.parametrize("name", FILES)
def test_an_empty_or_cut_off_file_is_refused_with_its_line(tmp_path, name):
    with pytest.raises(InputError, match="trace:1: "):
        read(tmp_path, "\n", format=name)
    with pytest.raises(InputError, match=f"trace:{FILES[name].count(chr(10))}: "):
        read(tmp_path, FILES[name][:-5])


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("0 10 20\n0 30 40\n", "bonnmotion or sociopatterns"),
        ("0 10 20 100 50 50\n0 30 40 90 70 70\n", "bonnmotion or haggle"),
        ("20 1 2 3\n40 1 2 3\n60 2 1 3\n", "haggle or sociopatterns"),
    ],
)
def test_a_table_that_fits_two_formats_needs_the_option(tmp_path, content, names):
    with pytest.raises(InputError, match=f"could be {names}; .*option format"):
        read(tmp_path, content)
    for name in names.split(" or "):
        assert read(tmp_path, content, format=name).format == name


@pytest.mark.parametrize(
    "row",
    [
        lambda n: f"{n} {20 + n / 7:.2f} {40 + n / 3:.2f}",  # t x y
        lambda n: f"{n // 3} {n % 3} {n * 37 % 100}.5 {n * 59 % 100}.5",  # t id x y, or id t x y
        lambda n: f"{n % 7} {7 + n % 5} {20 * n}",  # i j t
        lambda n: f"{n} {n % 3} {20 + n % 4}",  # t id value
        lambda n: f"{n} 20.5 21.5 {100 + n}.5 22.5 23.5",  # t and five sensors
    ],
)
def test_other_tables_of_numbers_are_not_guessed_at(tmp_path, row):
    with pytest.raises(InputError, match="not a format"):
        read(tmp_path, "\n".join(map(row, range(40))))


def crawdad_rows(rng, count):
    first_id, met = rng.randrange(2), Counter()
    devices = rng.choice([2, 10, 40])
    for a, b, start in sorted(
        (rng.randrange(devices), rng.randrange(devices, 99), rng.randrange(10**5)) for _ in range(count)
    ):
        met[a, b] += 1
        yield (
            a + first_id,
            b + first_id,
            start,
            start + rng.choice([0, 120, 7000]),
            met[a, b],
            rng.randrange(999),
        )


def sociopatterns_rows(rng, count):
    time = rng.choice([0, 20, 1_353_303_380, 1_240_913_019])
    for _ in range(count):
        time += rng.choice([0, 0, 20, 20, 600])
        yield time, *rng.sample(range(1, 60), 2)


def bonnmotion_rows(rng, count):
    dimensions, most = rng.choice([2, 3]), rng.choice([0, 1, 5, 50])
    for _ in range(min(count, 40)):
        times = [0.0, *sorted(rng.uniform(0, 600) for _ in range(rng.randint(0, most))), 600.0]
        yield [value for time in times for value in (time, *(rng.uniform(0, 900) for _ in range(dimensions)))]


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from([12, 100, 1200]))
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("haggle", crawdad_rows),
        ("haggle", lambda rng, count: (row[:4] for row in crawdad_rows(rng, count))),
        ("sociopatterns", sociopatterns_rows),
        ("bonnmotion", bonnmotion_rows),
    ],
)
def test_tables_like_real_ones_are_told_apart(tmp_path_factory, name, rows, seed, count):
    path = tmp_path_factory.getbasetemp() / "table"
    path.write_text("\n".join(" ".join(map(str, row)) for row in rows(random.Random(seed), count)))
    assert detect(path).name == name


PATCHES = st.binary(max_size=4) | st.sampled_from(
    [
        b"\n",
        b" ",
        b"\t\t",
        b",",
        b";",
        b'"',
        b"#",
        b"-",
        b"nan",
        b"e-320",
        b"e9",
        b"9" * 400,
        b"<a>",
        b"&#0;",
        b"\n0\n",
    ]
)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 12), PATCHES), min_size=1, max_size=3),
    st.booleans(),
)
@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_sound_trace_or_our_own_error(tmp_path_factory, name, damage, named):
    content = FILES[name].encode()
    for start, length, patch in damage:
        start %= len(content)
        content = content[:start] + patch + content[start + length :]
    try:
        trace = read(tmp_path_factory.getbasetemp(), content, format=name if named else None)
    except InputError as error:
        assert "trace:" in str(error)
    else:
        assert -1e13 < trace.start_s <= trace.end_s < 1e13


@pytest.mark.parametrize("name", [name for name in FILES if name != "geolife"])
def test_public_files(public_traces, name):
    cases = [
        case for case in json.loads((public_traces / "expected.json").read_text()) if case["format"] == name
    ]
    assert cases
    for case in cases:
        trace = read_trace(public_traces / case["file"])
        assert (trace.format, trace.content.nodes) == (name, case["nodes"])
        assert (trace.start_s, trace.end_s) == pytest.approx((case["start_s"], case["end_s"]), abs=1e-6)
        for point in case.get("positions", []):
            assert at(trace, point["node"], point["t"]) == pytest.approx((point["x"], point["y"]), abs=2e-6)
        if "path_m" in case:
            assert list(trace.path_m.values()) == pytest.approx([case["path_m"]], abs=1e-3)
        if "contacts" in case:
            lengths = trace.content.end_s - trace.content.start_s
            assert (len(lengths), lengths.sum()) == pytest.approx(
                (case["contacts"], case["contact_seconds"]), abs=1e-3
            )

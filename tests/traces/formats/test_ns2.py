import gzip
import json

import pytest
from hypothesis import given, settings, strategies as st

from dcep.errors import InputError
from dcep.traces.formats.ns2 import read_ns2
from dcep.traces.reading import read_trace
from tests.traces.formats import text_files
from tests.traces.formats.text_files import at

CLEAN = """\
# node 7 is turned round in mid-leg, stopped, and then jumps
$ns_ at 6.0 "$node_(7) setdest 5.0 100.0 2.0"
$ns_ at 1.0 "$node_(7) setdest 10.0 0.0 1.0"
$ns_ at 8.0 "$node_(7) setdest 50.0 50.0 0.0"
$ns_ at 9.0 "$god_ set-dist 3 7 1"
$ns_ at 20.0 "$node_(7) set X_ -3.5"
$node_(7) set X_ 0.0
$node_(7) set Y_ 0.0
$node_(7) set Z_ 0.0
$node_(3) set Y_ 2.0
$node_(3) set X_ 1.0
"""


def read(tmp_path, content):
    path = tmp_path / "movement.ns2"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_ns2(path)


def test_a_worked_example(tmp_path):
    movement = read(tmp_path, CLEAN)
    assert movement.labels == ("3", "7")
    assert movement.position(0, 50) == (1, 2)
    positions = [movement.position(1, time) for time in (0.5, 3, 6, 7, 19.9, 20)]
    assert positions == [(0, 0), (2, 0), (5, 0), (5, 2), (5, 4), (-3.5, 4)]
    window = movement.window(3, 4)
    assert [window.position(1, time) for time in (0, 3, 4)] == [(2, 0), (5, 0), (5, 2)]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("node 7", "nœud 7").encode("cp1252"),
        gzip.compress(CLEAN.encode(), mtime=0),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " ;# note\n\n  "),
        CLEAN.replace(" ", "\t"),
        CLEAN.upper(),
        CLEAN.replace('"$', '"\\$').rstrip(),
    ],
)
def test_as_people_save_it(tmp_path, saved):
    assert read(tmp_path, saved).corners.tolist() == read(tmp_path, CLEAN).corners.tolist()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('$ns_ at 1 "$node_(7) setdest 1 2"', "wrong number of values"),
        ('$ns_ at 1 "$node_(7) setdest 1 2 3', "expected '"),
        ('$ns_ at 1 "$node_(7) setdest 1 2 -3"', "negative"),
        ('$ns_ at nan "$node_(7) setdest 1 2 3"', "expected a number"),
        ("$node_(7) set X_ 1e999", "expected a number"),
        ("$node_(7) set X_ 1,5", "not a comma"),
        ("$node_(7) set X_ [exec touch file]", "expected a number"),
        ("$node_($i) set X_ 1", "expected '"),
        ('$ns_ at 1 "$node_(8) setdest 1 2 3"', "node 8 has no initial"),
    ],
)
def test_a_fault_names_its_line(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"movement\.ns2:12: .*{cause.replace('[', '.')}"):
        read(tmp_path, CLEAN + line)


@pytest.mark.parametrize("content", [b"", b"# nothing\n", gzip.compress(CLEAN.encode(), mtime=0)[:-20]])
def test_an_empty_or_cut_off_file_is_refused(tmp_path, content):
    with pytest.raises(InputError, match=r"movement\.ns2(:1)?: "):
        read(tmp_path, content)


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 6),
    st.binary(max_size=4) | st.sampled_from([b"e-320", b"9" * 9]),
)
def test_damage_gives_a_track_in_time_order_or_our_own_error(tmp_path_factory, start, length, patch):
    content = CLEAN.encode()
    try:
        movement = read(tmp_path_factory.getbasetemp(), content[:start] + patch + content[start + length :])
    except InputError as error:
        assert "movement.ns2" in str(error)
    else:
        times = movement.track(movement.nodes - 1)[:, 0].tolist()
        assert times == sorted(times)


def script(points, speed, period_s=1, node="$node_(0)"):
    """A node that is sent to the next point every period."""
    (x, y), *others = points
    moves = (f'$ns_ at {period_s * n} "{node} setdest {x} {y} {speed}"' for n, (x, y) in enumerate(others))
    return "\n".join([f"{node} set X_ {x}", f"{node} set Y_ {y}", *moves, ""])


def test_a_warm_up_at_negative_times(tmp_path):
    content = script([(0, 0)], 0) + script([(5, 5)], 0, node="$node_(1)")
    content += '$ns_ at -300.0 "$node_(0) setdest 1000 0 2"\n$ns_ at 0 "$node_(1) set X_ 6"\n'
    trace = text_files.read(tmp_path, content)
    assert (trace.start_s, at(trace, "0", -200), at(trace, "0", 20)) == (-300, (200, 0), (640, 0))
    assert at(trace, "1", 0) == (6, 5)
    jumping = text_files.read(tmp_path, content + '$ns_ at 0 "$node_(0) set Y_ 7"')
    assert (at(jumping, "0", -1), at(jumping, "0", 20)) == ((598, 0), (600, 7))


def test_named_nodes(tmp_path):
    labels = {f"$node_({label})": label for label in ("car_7", "tram.1", "r1#2", "1_0", "007", "7", "-a:b")}
    labels |= {"$n0": "n0", "$BS(7)": "BS(7)"}
    content = "".join(script([(50, 0), (50, 80)], 4, node=node) for node in labels)
    trace = text_files.read(tmp_path, content.replace("\n", " # (a note)\n"))
    assert {label: at(trace, label, 5) for label in trace.content.labels} == dict.fromkeys(
        labels.values(), (50, 20)
    )


@pytest.mark.parametrize(
    ("content", "length_m"),
    [
        (script([(13.4, round(52.5 + n / 10_000, 6)) for n in range(21)], 11.12), 222.4),
        (script([(-0.1, 51.5), (-0.1, 51.52)], 10), 2223.9),
        (script([(3, n) for n in range(12)], 11.12, period_s=10_000), 1_223_146),  # a ship
        (script([(179.9999, 0), (-179.9999, 0), (-179.9997, 0), (-179.9995, 0)], 22.24), 66.7),
    ],
)
def test_degrees_need_the_option(tmp_path, content, length_m):
    with pytest.raises(InputError, match=r"trace:1: .*option coordinates"):
        text_files.read(tmp_path, content)
    degrees, metres = (text_files.read(tmp_path, content, coordinates=unit) for unit in ("degrees", "metres"))
    assert degrees.content.legs()[2].sum() == pytest.approx(length_m, rel=0.002)
    assert degrees.origin and not metres.origin and not metres.warnings


@pytest.mark.parametrize(
    "content",
    [
        script([(0.123456, 3.654321), (2.5, 1.25), (3.9, 0.1)], 0.5, period_s=9),  # a room
        script([(50, 50), (52, 51)], 1),
        script([(13.4, 52.5), (40.123, 60.456), (10, 80), (70, 3)], 5, period_s=100),
        script([(13.4, 52.5)], 0),
    ],
)
def test_a_small_scenario_is_in_metres(tmp_path, content):
    assert text_files.read(tmp_path, content).origin is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(script([(52.5, 113.4)], 0), "Y_ a latitude"), (script([(13.4, 52.5), (13.5, 52.5)], 1e-4), "speeds")],
)
def test_what_cannot_be_degrees(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        text_files.read(tmp_path, content, coordinates="degrees")


@pytest.mark.parametrize(
    "content",
    ["0 13.4 52.5 10 13.401 52.5 20 13.402 52.5", "0 20 0 14 0 53\n0 a 13.4 52.5\n20 a 13.402 52.5\n"],
)
def test_bonnmotion_and_the_one_in_degrees_need_the_option_too(tmp_path, content):
    with pytest.raises(InputError, match="option coordinates"):
        text_files.read(tmp_path, content)
    (length_m,) = text_files.read(tmp_path, content, coordinates="degrees").path_m.values()
    assert length_m == pytest.approx(135.4, abs=0.1)


@pytest.mark.slow
def test_public_files(public_traces):
    cases = [
        case for case in json.loads((public_traces / "expected.json").read_text()) if case["format"] == "ns2"
    ]
    assert len(cases) == 5
    for case in cases:
        movement = read_ns2(public_traces / case["file"])
        assert movement.nodes == case["nodes"]
        for point in case["positions"]:
            position = movement.position(movement.labels.index(point["node"]), point["t"])
            assert position == pytest.approx((point["x"], point["y"]), abs=2e-6)


def test_a_node_at_the_origin_hides_no_degrees(tmp_path):
    points = (0, 0), (13.4011, 52.5012), (13.4023, 52.5034)
    path = tmp_path / "parked.tcl"
    path.write_text("".join(f"$n{n} set X_ {x}\n$n{n} set Y_ {y}\n" for n, (x, y) in enumerate(points)))
    with pytest.raises(InputError, match="option coordinates"):
        read_trace(path)

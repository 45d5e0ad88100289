import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dcep.errors import InputError
from dcep.traces.formats.ns2 import read_ns2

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

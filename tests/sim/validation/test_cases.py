import json
from dataclasses import replace

import numpy as np
import pytest

from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.sim.validation.cases import read_case, write_case

HEADER = '{\n"nodes": 2,\n"range_m": 20,\n"duration_s": 60\n}'
MOVEMENT = "$node_(0) set X_ 0\n$node_(0) set Y_ 0\n$node_(1) set X_ 10\n$node_(1) set Y_ 0\n"
COLUMNS = "id,time_s,src,dst,bytes\n"


def with_radio(keys):
    return HEADER.replace("60", f'60,\n"radio": {{\n{keys}}}')


def read(folder, header=HEADER, movement=MOVEMENT, traffic=COLUMNS):
    for name, text in ("case.json", header), ("movement.ns2", movement), ("traffic.csv", traffic):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_case(folder)


@pytest.mark.parametrize(
    "traffic",
    [
        COLUMNS + "0,40.5,0,1,200\n1,41,1,0,0",
        "\ufeffID,Time_s,Src,DST,Bytes\r\n0,40.5,0,1,200\r\n\r\n1,41,1,0,0\r\n,,,,\r\n",
        "sep=;\nTraffic of Monday\n\nid;Time (s);src;dst;bytes\n0;40,500;0;1;200\n1;41;1;0;0\n",
        "id\ttime_s\tsrc\tdst\tbytes\n0\t4.05E+01\t0\t1\t200.0\n1\t41\t1\t0\t0\n".encode("utf-16"),
        '"id","time_s","src","dst","bytes","note"\n"0","40,5","0","1","200","a, b"\n1,41,1,0,0,\n',
        "# bytes  dst  src  time_s  id\n0  0  1  41  7\n# unsorted\n200  1  0  40.5  9\n",
    ],
)
def test_traffic_is_read_as_people_save_it(tmp_path, traffic):
    expected = [[40_500_000_000, 0, 1, 200], [41_000_000_000, 1, 0, 0]]
    assert read(tmp_path, traffic=traffic).traffic.tolist() == expected


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,41,0,1", "fewer cells than 5"),
        ("1,41,5,0,1,200", "has more"),  # a decimal comma among commas
        ("0,41,0,1,200", "not used twice"),
        ("1,nan,0,1,200", "time_s"),
        ("1,-1,0,1,200", "time_s"),
        ("1,60,0,1,200", "less than the duration"),
        ("1,1e999,0,1,200", "finite"),
        ('1,"1,234",0,1,200', "decimal mark"),
        ("1,41,0,2,200", "nodes 0 to 1"),
        ("1,41,1,1,200", "different nodes"),
        ("1,41,0,1,2269", "at most 2268"),
        ("1,41,0,1,1.000", "whole number"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=rf"traffic\.csv:3: .*{message}"):
        read(tmp_path, traffic=f"{COLUMNS}0,40,0,1,200\n{row}\n")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"traffic": "title\nid,time_s,src,dst\n"}, r"traffic\.csv:2: .*bytes is missing"),
        ({"traffic": "id,time_s,src,src,dst,bytes\n"}, r"traffic\.csv:1: .*twice"),
        ({"movement": MOVEMENT + "jump\n"}, r"movement\.ns2:5: "),
        ({"header": HEADER.replace("2,", "3,")}, r"movement\.ns2: node 2 is missing"),
        ({"header": HEADER.replace("2,", "1,")}, r"movement\.ns2: node 1 is one too many"),
        ({"header": HEADER.replace("2,", "5001,")}, r"case\.json:2: nodes: .*5000"),
        ({"header": HEADER.replace("20,", "NaN,")}, r"case\.json:3: range_m"),
        ({"header": HEADER.replace("60", "1e8")}, r"case\.json:4: duration_s"),
        ({"header": HEADER.replace("2,", "500,").replace("60", "1e6")}, r"case\.json:4: .*limit"),
        ({"header": HEADER.replace("20,", "20")}, r"case\.json:4: not JSON"),
        (
            {"header": HEADER.replace("60", '60,\n"network": {\n"hop_limit": 0}')},
            r"json:6: network\.hop_limit",
        ),
        ({"header": '{"nodes": 2, "range_m": 20}'}, r"case\.json:1: duration_s"),
        ({"header": HEADER.replace("60", '60,\n"routing": "dsr"')}, r"json:5: routing: .*'olsr' or 'aodv'"),
        ({"header": with_radio('"standard": "80211g"')}, r"json:6: radio\.standard: .*80211p"),
        ({"header": with_radio('"nakagami": 1')}, r"json:6: radio\.nakagami: .*did you mean nakagami_m"),
        (
            {"header": with_radio('"data_rate_mbps": 6')},
            r"json:6: radio\.data_rate.*needs radio\.standard=80211a",
        ),
        ({"header": "[]"}, r"case\.json:1: expected an object"),
        ({"header": "[" * 100_000}, r"case\.json:1: nested"),
    ],
)
def test_a_bad_file_is_named(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **files)


def test_a_radios_power_decides_the_range_and_is_written_back(tmp_path):
    case = read(tmp_path, with_radio('"standard": "80211a", "tx_power_dbm": -10, "data_rate_mbps": 9'))
    assert case.topology().range_m == pytest.approx(6.98, abs=0.01) and len(case.topology().links.a) == 0
    assert "range_m is not used" in case.warnings()[0]
    assert (case.network.data_rate_mbps, case.network.broadcast_rate_mbps) == (9, 6)
    write_case(case, tmp_path)
    again = read_case(tmp_path)
    assert (again.phy, again.network) == (case.phy, case.network)


@pytest.mark.parametrize(
    "keys, channel",
    [
        ('"standard": "80211b", "data_rate_mbps": 11', "disk"),
        ('"standard": "80211b", "nakagami_m": 1', "power"),
        ('"standard": "80211p"', "power"),
        ('"standard": "80211a", "channel": "disk"', "disk"),
    ],
)
def test_a_radio_has_the_channel_of_the_reference_cases(tmp_path, keys, channel):
    write_case(case := read(tmp_path, with_radio(keys)), tmp_path)
    assert case.phy.channel == read_case(tmp_path).phy.channel == channel


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"case\.json: No such file"):
        read_case(tmp_path)


def test_a_written_case_reads_back(tmp_path):
    case = read_case(SHIPPED_CASES / "rwp30_v2").with_options({"hop_limit": 5})
    case = replace(case, traffic=np.array([(1, 0, 1, 5), *case.traffic]))
    write_case(case, tmp_path)
    again = read_case(tmp_path)
    assert (again.traffic.tolist(), again.network) == (case.traffic.tolist(), case.network)
    assert json.loads((tmp_path / "case.json").read_text())["network"] == {"hop_limit": 5}
    assert np.allclose(again.topology().links.up_ns, case.topology().links.up_ns, rtol=0, atol=100)

import pytest

from dcep.core.movement import Movement
from dcep.errors import InputError
from dcep.net.network import NOBODY, Outcome
from dcep.net.networks.wired import Wired
from dcep.traces.edges import Edge, read_edges
from tests.support import PLACEMENTS, config, metrics, tables

MS = 1_000_000


def build(nodes, **settings):
    model = Wired(kind="wired", **settings)
    topology = model.connect(Movement.from_tracks([[(0, 0, 0)]] * nodes), range_m=20, duration_s=9)
    return model.build(topology, seed=1), list(zip(topology.links.a, topology.links.b, strict=True))


def arrivals(network):
    return list(iter(lambda: network.advance(10**9), (10**9, NOBODY)))


def test_packets_queue_and_are_stored_and_forwarded():
    network, _ = build(3, rate_mbps=1, delay_s=0.005, queue_packets=2)
    for id in range(4):
        network.send(id, 0, 2, size=95)  # with its headers, 1,000 bits: a millisecond
    network.send(4, 2, 0, size=95)  # the other direction is free
    assert arrivals(network) == [(12 * MS, 0), (12 * MS, 4), (13 * MS, 1), (14 * MS, 2)]
    hops = network.take_hops()
    assert hops[hops["message_id"] == 3][["attempts", "outcome"]].tolist() == [(0, Outcome.QUEUE_FULL)]


def test_a_packet_still_queued_at_the_end_was_never_sent():
    network, _ = build(2, rate_mbps=1)
    for id in range(2):
        network.send(id, 0, 1, size=95)
    network.finish()
    assert network.take_hops()[["attempts", "outcome"]].tolist() == [
        (1, Outcome.IN_FLIGHT),
        (0, Outcome.IN_FLIGHT),
    ]


@pytest.mark.parametrize(
    ("settings", "links"),
    [
        ({}, [(0, 1), (1, 2), (2, 3), (3, 4)]),
        ({"topology": "star"}, [(0, 1), (0, 2), (0, 3), (0, 4)]),
        ({"topology": "grid"}, [(0, 1), (0, 3), (1, 2), (1, 4), (3, 4)]),
        ({"topology": "grid", "columns": 2}, [(0, 1), (0, 2), (1, 3), (2, 3), (2, 4)]),
    ],
)
def test_topologies(settings, links):
    assert build(5, **settings)[1] == links


def test_a_link_may_have_its_own_rate_and_delay(tmp_path):
    (tmp_path / "edges").write_text("a,b,rate_mbps,delay_s\n0,2,0.5,0\n2,1,,\n")
    network, _ = build(4, edges=str(tmp_path / "edges"), rate_mbps=1, delay_s=0.005)
    assert network.send(0, 0, 1, size=95) and not network.send(1, 0, 3, size=95)
    assert arrivals(network) == [(8 * MS, 0)]


@pytest.mark.parametrize("placement", PLACEMENTS)
@pytest.mark.slow
def test_a_query_over_cables(placement):
    run = tables(
        "network=wired", "network.topology=star", f"placement={placement}", "query=hs_hc", "buffer_s=inf"
    )
    assert metrics(run)["delivery_ratio"] == 1 and set(run["links"]["a"]) == {0}


def test_an_edge_list_is_checked_before_the_run_and_known_by_its_content(tmp_path):
    for name, text in ("a", "0 1"), ("b", "0 1"), ("c", "0 2"), ("d", "0 1\n0 30"):
        (tmp_path / name).write_text(text)
    a, b, c = (config("network=wired", f"network.edges={tmp_path / name}").run_id() for name in "abc")
    assert a == b != c
    with pytest.raises(InputError, match=r"d:2: .*found '30', expected a node"):
        config("network=wired", f"network.edges={tmp_path / 'd'}")


def read(tmp_path, text):
    (tmp_path / "edges.csv").write_text(text, encoding="utf-8", newline="")
    return read_edges(tmp_path / "edges.csv", ("0", "1", "2", "10"))


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n1 10\n",
        "# from the sink to the sources\n0\t1 # first\n\n10 1\n1 0",
        "0 1 {}\n1 10 {}\n",
        "0.0;1.0;\r\n01;10;\r\n;;\r\n",
        '\ufeffMy network\n\n"Source";"Target";"Note"\n"0";"1";"a; b"\n1;10\n',
    ],
)
def test_an_edge_list_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == [Edge(0, 1), Edge(1, 3)]


def test_decimal_commas(tmp_path):
    assert read(tmp_path, "Delay (s);A;B;Rate (Mbps)\n0,002;0;1;5,5\n") == [Edge(0, 1, 5.5, 0.002)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ":1: no rows"),
        ("0 x\n0 1", ":1: .*found 'x', expected a node"),
        ("0 1\n2", ":2: .*expected a node"),
        ("0 1 5.0", ":1: .*two nodes.*header"),
        ("1 1", ":1: a link needs two different"),
        ("a,b,delay_ms\n0,1,5", ":1: column 'delay_ms'"),
        ("a b delay_ms\n0 1 5", ":1: column 'delay_ms'"),
        ("a,b,rate_mbps\n0,1,0", ":2: .*rate_mbps.*a number from"),
        ("a,b,rate_mbps\n0,1,5,5", ":2: .*no more values"),
        ("a;b;rate_mbps\n0;1;1,000", ":2: .*decimal mark"),
        ("a,b,delay_s\n0,1, #N/A", ":2: .*delay_s.*number"),
        ("a,b,delay_s\n0,1,nan", ":2: .*delay_s.*number"),
        ("a,b,delay_s\n0,1,1\n1,0,2", ":3: this link was listed before"),
    ],
)
def test_a_fault_in_an_edge_list_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)

"""Protocols as a project's files: whole runs, wrong answers and the conformance test."""

from pathlib import Path

import polars as pl
import pytest

from dcep import conform
from dcep.errors import InputError
from dcep.study.conformance import _runs, network
from dcep.study.project import create_project
from tests.support import TRANSPORTS, config, metrics, tables

CHAIN = ["scenario=lm_hd_chain", "scenario.nodes=8", "scenario.warmup_s=16", "scenario.subscription_s=5"]
QUICK = [*CHAIN, "query=ls_lc_far", "workload.rounds=3", "scenario.drain_s=30"]
ROUTED = "def next_hop(self, node, to): return node.id + (1 if to > node.id else -1)"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(Path())


def write(member="pass", base="RoutingProtocol"):
    """`member` begins on line 5."""
    top = f"import random; from typing import ClassVar\nfrom dcep import {base}"
    text = f"{top}\nclass Mine({base}):\n    {ROUTED}\n    {member}\n"
    Path("config/network/mine.py").write_text(text.replace(ROUTED, "pass") if "next_hop" in member else text)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_next_hops_will_do_for_the_default_policy(transport):
    write()
    own, olsr = (tables(*QUICK, f"network={name}", f"transport={transport}") for name in ("mine", "olsr"))
    assert metrics(own)["delivery_ratio"] == 1 and network.broken_chain(own) is None
    assert own["hosts"]["node"].to_list() == olsr["hosts"]["node"].to_list()


def test_transports_need_no_whole_route():
    write("def route(self, node, to): return None")
    assert metrics(tables(*QUICK, "network=mine", "placement=centralized"))["delivery_ratio"] == 1


def test_whole_routes_are_the_protocols_own_or_shared_or_traced():
    write()
    mine = ["network=mine"]
    networks = ["network=ideal"], ["network=greedy"], mine, [*mine, "network.share_routes=true"]
    truth, *others = (tables(*QUICK, *each, "placement=halfway")["hosts"] for each in networks)
    for hosts in others:
        assert sorted(hosts["operator_id", "node"].rows()) == sorted(truth["operator_id", "node"].rows())


@pytest.mark.parametrize(
    ("member", "message"),
    [
        (
            "def next_hop(self, node, to): return 8",
            "on node 0, expected None, or another of the nodes 0 to 7",
        ),
        ("def next_hop(self, node, to): return node.id", "as next hop; found 0"),
        ("def forward(self, node, packet): return True", "as next hop; found True"),
        ("def forward(self, node, packet): packet.header = bytes(1025)", "header: 1,025 bytes are more"),
        ("def hello(self, node): return node", "its HELLO: a message may hold .* not RoutingNode"),
        ("def start(self, node): node.broadcast([0] * 567)", "2,268 bytes are more than the 2,264 that fit"),
        ("def start(self, node): node.broadcast(1, size=0)", "at least one whole byte"),
        ("def start(self, node): node.send(-1, 0)", "node 0 of 8 cannot send to -1"),
        ("def start(self, node): node.after(0, self.start, node)", "time hardly advances"),
        ("def start(self, node): node.after(-1, print)", "a delay from 0 to"),
        ("def start(self, node): node.after(1, None)", "a function for the timer"),
        ("def route(self, node, to): return [node.id, to]", "from its next hop 1 to"),
        ("def hops(self, node, to): return 0", "expected None, or 1 or more"),
        ("def receive_hello(self, node, sender, content): 1 / 0", "raised ZeroDivisionError"),
    ],
)
def test_a_wrong_answer_names_its_line(member, message):
    write(member)
    with pytest.raises(InputError, match=rf"^network=mine: .*{message}.*\(config/network/mine.py:5\)$"):
        tables(*QUICK, "network=mine", "adaptation=threshold")


@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("def offer(self, node, neighbour, messages): return True", "a list of the messages"),
        ("def offer(self, node, neighbour, messages): return [each.id for each in messages]", "a list of"),
        ("def note(self, node): return {1: node}", "a dict from whole numbers to numbers"),
        ("def note(self, node): return dict.fromkeys(range(283), 1)", "at most the 282 entries"),
        ("def tokens(self): return 0", "a whole number above 0"),
        ("def split(self, tokens): return tokens / 2, tokens / 2", "two whole numbers"),
        ("def greet_every_s(self): return 0", "None, or 1 or more"),
    ],
)
def test_a_carriers_wrong_answer_names_its_line(member, message):
    write(member, "CarryingProtocol")
    with pytest.raises(InputError, match=rf"^network=mine: expected {message}.*/mine.py:5\)$"):
        tables(*QUICK, "network=mine")


@pytest.mark.parametrize(
    ("base", "name", "type"),
    [
        ("RoutingProtocol", "at", "dict"),
        ("RoutingProtocol", "at", "ClassVar"),
        ("CarryingProtocol", "_at", "dict"),
    ],
)
def test_nodes_may_not_share_state_through_the_protocol(base, name, type):
    write(f"{name}: {type} = {{}}\n    def start(self, node): self.{name}[node.id] = node.position", base)
    with pytest.raises(InputError, match=r"keep state in node.state \(config/network/mine.py:3\)"):
        tables(*QUICK, "network=mine")


def test_without_hellos_a_protocol_must_say_who_its_neighbours_are():
    write()
    with pytest.raises(InputError, match=r"must define neighbours\(node\)"):
        config("network=mine", "network.hello_interval_s=null")


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_the_carrying_example_goes_no_further_than_it_may(hops):
    run = tables(*QUICK, "network=two_hop", f"network.max_hops={hops}", "placement=centralized")
    sent = run["messages"].filter(pl.col("kind") != "summary", outcome="delivered")
    relayed = sent.filter(pl.col("receiver") != pl.col("destination"))
    assert set(relayed["hop"]) == set(range(hops - 1)) and network.broken_chain(run) is None


def test_a_hop_from_nowhere_breaks_the_chain():
    run = tables(*QUICK, "network=olsr")
    skipped = run["messages"].filter(pl.col("hop") != 1)
    early = run["messages"].with_columns(pl.col("time_ns") - (pl.col("hop") == 2))
    for messages in skipped, early:
        assert "as hop 2, and it had not come there" in network.broken_chain({"messages": messages})


@pytest.fixture
def in_this_process(monkeypatch):
    """The processes have their own tests, and take seconds to start."""
    work = lambda work, cases, *_: [work(case) for case in cases]  # noqa: E731
    monkeypatch.setattr("dcep.study.conformance._processes._in_a_process", work)
    monkeypatch.setattr(network, "QUERIES", _runs.QUERIES[:3])


@pytest.mark.slow
@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(("name", "exact"), [("greedy", "4 runs"), ("two_hop", "1 run")])
def test_the_examples_conform(name, exact):
    few = "workload.duration_s=5", "scenario.drain_s=10"
    assert conform(f"network={name}", *few).startswith(f"{exact} notified exactly")


@pytest.mark.slow
@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(
    ("member", "message"),
    [
        ("hop_limit: int = 1", "breaks the invariant: 1 of 3 events"),
        ("def hello(self, node): return bytes(random.randrange(9))", "not deterministic"),
    ],
)
def test_a_bad_protocol_does_not_conform(member, message):
    write(member)
    with pytest.raises(AssertionError, match=message):
        conform("network=mine", *CHAIN[:2], "scenario.drain_s=10", "workload.duration_s=5")

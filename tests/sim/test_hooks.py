"""A plug-in's slips that would otherwise give plausible numbers, and what its hooks know of their node."""

import re
from pathlib import Path

import pytest

from dcep.errors import InputError
from dcep.study.project import create_project
from tests.support import tables, warnings_of

QUICK = ["scenario=lm_hd_chain", "scenario.nodes=8", "scenario.warmup_s=16", "scenario.subscription_s=5"]
QUICK += ["scenario.drain_s=5"]
QUERY = [*QUICK, "query=ls_lc_far", "workload.rounds=3", "network=ideal"]
PLACE = "def place(self, ops, v): return {o.id: host(v.source(o.stream) if o.stream else 0) for o in ops}"
NEXT_HOP = "def next_hop(self, node, to): return node.id + (1 if to > node.id else -1)"
START = "def start(self, node): node.after(1, self.later)"
LENGTH = "def length_s(self, demand): return 5\n    def size(self, demand): return 1"
SAMPLES = "def samples(self, demand, seed): return [(0, 'A', {'value': 1, 'x': 2})]"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    create_project(Path())


def own(group, base, *members):
    """The first member is on line 3. Gives the overrides of a short run."""
    body = "".join(f"    {member}\n" for member in members)
    Path(f"config/{group}/mine.py").write_text(f"from dcep import *\nclass Mine({base}):\n{body}")
    left_out = {"application": ("query", "workload"), "workload": "workload", "scenario": "scenario"}
    return [*(each for each in QUERY if not each.startswith(left_out.get(group, group))), f"{group}=mine"]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (("adaptation", "Trigger", "async def is_due(self, outlook): pass"), "is_due to be a plain method"),
        (("network", "RoutingProtocol", "def start(self, node): yield", NEXT_HOP), "start to be a plain"),
        (("network", "RoutingProtocol", "def hello(self): pass", NEXT_HOP), r"expected hello\(self, node\)"),
        (("network", "RoutingProtocol", START, "async def later(self): pass", NEXT_HOP), "later to be a"),
        (("network", "RoutingProtocol", "def next_hop(self, node, to): 1 / 0"), "raised ZeroDivisionError"),
        (("application", "Application", START, "def later(self): yield"), "later to be a plain function"),
        (
            ("placement", "Policy, ticks=True", "def tick(self, _): yield", "tick_s: int = 1", PLACE),
            "not yield",
        ),
        (("transport", "Resending", "def wait_ns(self, message, endpoint): return 1000"), "of nanoseconds"),
        (("workload", "Workload", "def readings_hz(self, stream): return -1", LENGTH, SAMPLES), "0 or more"),
        (("workload", "Workload", SAMPLES, LENGTH), "under its attribute_names"),
        (
            ("scenario", "MobilityModel", "def wander(self, *_): self.bounce([(0, 1, 1)], 1, 1, 1e999)"),
            "expected finite numbers",
        ),
    ],
)
def test_a_slip_names_its_line(part, message):
    with pytest.raises(InputError, match=rf"^{part[0]}=mine: .*{message}.*/mine.py:3\)$"):
        tables(*own(*part))


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (
            ("placement", "Policy", "def beacon(self, view): pass", PLACE),
            "unless the class says `beacons=True`",
        ),
        (("network", "RoutingProtocol", "def neighbors(self, node): pass", NEXT_HOP), "mean neighbours?"),
        (("application", "Application", "def recieve(self): pass", START), "did you mean receive?"),
    ],
)
def test_a_method_that_nothing_calls_is_a_warning(part, message):
    (warning,) = warnings_of(*own(*part))
    assert re.search(rf"nothing calls .*{re.escape(message)} \(.*/mine.py:3\)$", warning)


def test_helpers_and_hooks_that_are_called_are_no_warning():
    assert not warnings_of(*own("placement", "Policy", "def tick(self): self.tick()", PLACE))
    assert not warnings_of("network=greedy", "placement=steady", "scenario=levy", "adaptation=impatient")


def test_nodes_may_not_share_state_through_a_policy_with_hooks():
    beacon = "def beacon(self, view): self._at[view.node] = view.position"
    with pytest.raises(InputError, match=r"keep state in view.notes \(config/placement/mine.py:2\)"):
        tables(*own("placement", "Policy, beacons=True", "_at: dict = {}", beacon, PLACE))


def test_each_node_has_its_own_transport():
    wait = "def wait_ns(self, _, at): self._nodes.add(at.node); assert len(self._nodes) == 1; return 10**9"
    assert tables(*own("transport", "Resending", "_nodes: set = set()", wait))["notifications"].height == 3


def test_a_trigger_sees_the_sink(capsys):
    due = "def is_due(self, o): return print(o.view.node, o.view.hops(7), o.view.now_s) is not None"
    tables(*own("adaptation", "Trigger", due), "adaptation.hold_s=1")
    seen = [line.split() for line in capsys.readouterr().err.splitlines()]
    assert {(node, hops) for node, hops, _ in seen} == {("0", "7")} and len(seen) > 2


def test_a_routing_protocol_sees_its_battery_at_its_own_time(capsys):
    hello = "def hello(self, node): print(node.now_s, node.battery)"
    idle_only = "resources.idle_w=1", "resources.sending_w=0", "resources.receiving_w=0"
    overrides = [*own("network", "RoutingProtocol", hello, NEXT_HOP), "resources.battery_j=1000", *idle_only]
    tables(*overrides)
    seen = [tuple(map(float, line.split())) for line in capsys.readouterr().err.splitlines()]
    assert len(seen) > 50 and all(share == pytest.approx(1 - time_s / 1000) for time_s, share in seen)

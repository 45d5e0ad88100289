"""What a policy learns of others by beacons and broadcasts, and what that costs."""

import re
import textwrap
from pathlib import Path

import polars as pl
import pytest

from dcep import Planner, Unplaceable, host
from dcep.errors import InputError
from dcep.locations import ROOT
from dcep.placement.automatic import Setup
from dcep.study.project import create_project
from tests.placement.plug_ins import QUICK, source, write
from tests.placement.probes import BRISK, CHAIN, AtSink, beaconing, crash, run, ticking, watched
from tests.placement.release_1 import RELEASE_1
from tests.support import config, tables

SECOND = 10**9


def clock(view):
    return view.now_s


def beacons(view):
    return view.beacons()


def test_beacons_are_longer_by_exactly_the_value():
    pair = *CHAIN, "scenario.nodes=2", "scenario.drain_s=1", "resources.battery_j=1000"  # so, to the horizon
    plain = run(AtSink(kind="plain"), *pair)
    longer = run(beaconing(lambda view: (1.5, 2, "ab") if view.node and view.now_s < 21 else None), *pair)
    for table in "beacons", "air":
        assert (longer[table]["bytes"] - plain[table]["bytes"]).to_list() == [0, 10 * 10]
    airtime_ns = 10 * 10 * 8 * 1000  # at 1 Mb/s
    more_nj = longer["energy"]["beacon_nj"] - plain["energy"]["beacon_nj"]
    assert more_nj.to_list() == pytest.approx([airtime_ns * 0.939, airtime_ns * 1.14], abs=1)
    assert longer["messages"].filter(kind="placement").is_empty()


@pytest.mark.parametrize("network", ["olsr", "epidemic"])
def test_a_value_is_known_from_when_its_own_frame_was_decoded(network):
    lossy = f"network={network}", "network.edge_loss=0.5", "log.beacons=true"
    seen, found = watched(beacons, *CHAIN, *lossy, value=lambda view: [view.now_s] * 60)
    hellos = found["messages"].filter(pl.col("bytes") > 240, kind="beacon")
    decoded = found["receptions"].join(hellos.select("message_id", "sender", sent_ns="time_ns"), "message_id")
    stale = 0
    for time_s, node, heard in seen:
        assert set(heard) <= {node - 1, node + 1}
        for other, (value, heard_s) in heard.items():
            before = decoded.filter(pl.col("time_ns") <= time_s * SECOND, receiver=node, sender=other)
            assert heard_s == before["time_ns"][-1] / SECOND
            assert round(value[0]) == before["sent_ns"][-1] // (2 * SECOND) * 2
            stale += time_s - heard_s > 2
    assert stale > 10


@pytest.mark.parametrize(("network", "frames"), [("ideal", 5), ("wired", 8)])
def test_without_beacons_a_value_is_a_message_of_its_own(network, frames):
    seen, found = watched(beacons, *CHAIN, f"network={network}", value=clock)
    sent = found["messages"].filter(kind="placement")
    assert sent.height == frames * (len(seen) // 5) and set(sent["bytes"]) == {28 + 4}
    assert sent["query_id"].null_count() == sent.height
    for time_s, node, heard in seen[5:]:
        assert set(heard) == {node - 1, node + 1} & set(range(5))
        assert all(
            value == pytest.approx(time_s - 2) and 0 < at_s - value < 0.012 for value, at_s in heard.values()
        )


@pytest.mark.parametrize("network", ["ideal", "olsr"])
def test_a_value_is_copied_kept_and_forgotten_with_either_end(network):
    def once(view):
        view.notes.setdefault("list", []).append(1)
        return view.notes["list"] if round(view.now_s) == 8 else None

    def spoil(view):
        for heard in view.beacons().values():
            heard.value.clear()
        return {other: len(heard.value) for other, heard in view.beacons().items()}

    seen, _ = watched(spoil, *CHAIN, f"network={network}", crash(2, 15, 9), value=once)
    at = {(round(time_s), node): heard for time_s, node, heard in seen}
    assert at[8, 1] == {} and at[14, 1] == {0: 4, 2: 4} and at[14, 2] == {1: 4, 3: 4}
    assert (20, 2) not in at and at[22, 1] == at[40, 1] == {0: 4} and at[40, 2] == {}


def planning(step):
    class Planning(Planner):
        async def plan(self, problem, plan, peer):
            await step(peer)
            return plan

    return Planning(kind="planning")


@pytest.mark.parametrize(("network", "frames"), [("ideal", 1), ("olsr", 1), ("prophet", 1), ("wired", 2)])
def test_one_frame_asks_all_neighbours_and_no_others(network, frames):
    answers = {}

    async def relay(peer):
        return await peer.ask_neighbours(lambda peer, numbers: peer.node * len(numbers), [0] * 10)

    async def step(peer):
        answers.update(await peer.ask([2], relay))
        answers["took_s"] = peer.now_s - 20

    sent = run(planning(step), *CHAIN, f"network={network}")["messages"].filter(kind="placement", query_id=0)
    assert answers[2] == {1: 10, 3: 30} and answers["took_s"] < 0.1
    assert sent.filter(bytes=28 + 40)["sender"].to_list() == [2] * frames
    assert sent.filter(bytes=28 + 4).select("sender", "receiver").sort("sender").rows() == [(1, 2), (3, 2)]


def test_a_broadcast_runs_where_it_was_decoded_and_may_be_lost():
    ran = []
    policy = ticking(
        lambda peer: peer.broadcast(lambda peer, sender: ran.append((sender, peer.node)), peer.node), 0.2
    )
    found = run(policy, *CHAIN, "scenario.spacing_m=20", "network.edge_loss=0.3", "scenario.drain_s=1")
    sent = found["messages"].filter(kind="placement")
    assert set(sent["attempts"]) == {1} and set(sent["receiver"]) == {None}  # and nobody acknowledges it
    decoded = found["receptions"].join(sent.select("message_id", "sender"), "message_id")
    assert sorted(ran) == sorted(decoded.select("sender", "receiver").rows())
    assert {abs(sender - node) for sender, node in ran} == {1}
    assert len(ran) / (sent.height * 8 / 5) == pytest.approx(0.7, abs=0.05)


def test_ticks_keep_no_run_going_and_go_on_after_no_route_and_a_crash():
    times = []

    async def step(peer):
        peer.hops(4)
        times.extend([peer.now_s] * (peer.node == 2))
        await peer.ask_neighbours(lambda peer: peer.sleep(5))
        await peer.sleep(5)

    found = run(ticking(step), *CHAIN, crash(2, 20, 5))
    assert found["phases"]["end_ns"].item() - found["phases"]["drain_ns"].item() < 5 * SECOND
    assert times[0] > 2 and times[-1] > 40 and not any(20 <= each < 25 for each in times)


def test_each_policy_of_automatic_hears_its_own_values_and_all_are_charged():
    heard = {}

    class Counting(AtSink, beacons=True):
        count: int

        def beacon(self, view):
            heard[self.count] = [each.value for each in view.beacons().values()]
            return [0] * self.count if self.count == 1 or view.now_s < 10 else None

    automatic = config("placement=automatic").placement
    classes = {
        name: Setup(placement=Counting(kind="counting", count=count), carry=False)
        for name, count in zip(automatic.classes, (1, 1, 1, 2), strict=True)
    }
    found = run(automatic.model_copy(update={"classes": classes}), *CHAIN, "network=ideal")
    assert heard == {1: [[0]], 2: [[0, 0]]}
    assert set(found["messages"].filter(kind="placement")["bytes"]) == {28 + 4 + 8}


def test_range_queries_are_placed_by_what_was_heard():
    class Highest(AtSink, beacons=True):
        def beacon(self, view):
            return view.node

        def place(self, operators, view):
            return {
                each.id: host(max(heard.value for heard in view.beacons().values())) for each in operators
            }

    ranges = "mobile_query=reactive", "mobile_query.consumers=[3]", "mobile_query.brokers=[1]"
    found = run(Highest(kind="highest"), *CHAIN, *ranges, "mobile_query.start_s=1")
    assert set(found["hosts"]["node"]) == {2} and found["notifications"].height


def echo(peer):
    peer.broadcast(echo)


def refuse(view):
    raise Unplaceable("no")


class Deaf(AtSink):
    def place(self, operators, view):
        view.beacons()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (beaconing(lambda view: [0] * 65), "returned 260 bytes; a beacon takes 256"),
        (beaconing(lambda view: range(3)), "no beacon can carry: .* not range"),
        (beaconing(lambda view: view.link_age_s(5)), r"there is no node 5"),
        (beaconing(refuse), "raised Unplaceable"),
        (ticking(refuse), "raised Unplaceable"),
        (ticking(print, 0.01), "needs a setting tick_s from 0.05"),
        (ticking(lambda peer: peer.broadcast(print, [0] * 561)), "at most 2,268 bytes, not 2,272"),
        (ticking(echo), "may broadcast 1,000 times in a second"),
        (Deaf(kind="deaf"), r"class Deaf\(..., beacons=True\)"),
    ],
)
def test_faults_name_the_policy(policy, message):
    with pytest.raises(InputError, match=f"placement={policy.kind}: .*{message}"):
        run(policy, *CHAIN, "network=ideal")


@pytest.mark.slow
class TestInAProject:
    @pytest.fixture(autouse=True)
    def project(self, tmp_path_factory, monkeypatch):
        folder = tmp_path_factory.getbasetemp() / "neighbours"
        if not folder.exists():
            create_project(folder)
        monkeypatch.chdir(folder)

    def test_steady_takes_the_slowest_neighbour_that_has_lasted(self):
        # Node 1 is slower than the sink, and 2 slower still. Node 3 stands still, but has only just come.
        tracks = {0: (0, 0.1), 1: (5, 0.05), 2: (10, 0.01)}
        rows = [f"{t},{node},{x + speed * t},0" for node, (x, speed) in tracks.items() for t in (0, 100)]
        rows += ["0,3,0,500", "12,3,0,500", "13,3,0,5", "100,3,0,5"]
        Path("walk.csv").write_text("\n".join(["time,node,x,y", *rows]))
        trace = "scenario=trace", "scenario.trace=walk.csv", "scenario.sink=0", "query.text=A & B"
        for min_age_s, slowest in (10, 2), (1, 3), (25, 0):
            found = tables(*trace, *BRISK, "placement=steady", f"placement.min_age_s={min_age_s}")
            assert found["hosts"].filter(operator_id=2)["node"].item() == slowest

    @pytest.mark.parametrize("name", ["Fullest", "Idlest"])
    def test_the_manuals_policies_run_and_pay(self, name):
        page = (ROOT / "docs" / "own_policy.md").read_text(encoding="utf-8")
        blocks = re.findall(r"^    from dcep import.*?(?=^\S)", page, re.M | re.S)
        write(textwrap.dedent(next(block for block in blocks if name in block)))
        found = tables(*QUICK, "placement=mine", "resources.batteries={0:1000}", "scenario.drain_s=5")
        assert set(found["hosts"]["node"]) == {1} and found["messages"].filter(kind="placement").height > 100

    @pytest.mark.parametrize("example", RELEASE_1)
    def test_a_policy_of_release_1_keeps_names_that_now_mean_something(self, example):
        methods = "".join(f"\n    def {name}(self, view): raise SystemExit" for name in ("beacon", "tick"))
        fields = "".join(
            f"\n    {name}: int = 1" for name in ("beacon", "beacons", "tick", "ticks", "tick_s")
        )
        text, settings, hosts = RELEASE_1[example]
        for members in "", methods, fields:
            write(text + members)
            found = tables(*QUICK, "placement=mine", *settings, "query.text=E & F")  # on 12 and 19
            assert found["hosts"].sort("operator_id")["node"].to_list() == hosts
            assert found["messages"]["query_id"].null_count() == 0

    def test_a_hook_that_is_asked_for_must_be_there(self):
        write(source().replace("(Policy)", "(Policy, beacons=True)"))
        with pytest.raises(InputError, match=r"needs a method `beacon` \(config/placement/mine.py:5"):
            config("placement=mine")

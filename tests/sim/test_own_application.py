"""Applications of a user's own."""

import json
import re
from pathlib import Path
from textwrap import dedent, indent

import polars as pl
import pytest

from dcep import conform
from dcep.analysis.measures import COUNTS
from dcep.analysis.metrics import application_metrics
from dcep.errors import InputError
from dcep.locations import ROOT
from dcep.study.project import create_project
from tests.support import config, metrics, tables

# Five nodes in a row, each of which hears only the next. A hop takes a millisecond.
ROW = "scenario.trace=row.csv", "scenario.sink=0", "scenario.sources=[4]", "network=ideal"
BRIEF = *ROW, "application=mine", "application.duration_s=10"
QUERY = "query.text=A", "workload=periodic", "workload.duration_s=10"


def write(start, more=""):
    """`start` begins on line 8."""
    Path("config/application").mkdir(parents=True, exist_ok=True)
    Path("config/application/mine.py").write_text(f"""import random
from dcep import Application
SEEN = []

class Mine(Application):
    count: int = 1
    def start(self, node):
{indent(dedent(start), " " * 8)}
{indent(dedent(more), " " * 4)}
""")


def records(*overrides):
    """With their seconds from the start."""
    rows = tables(*BRIEF, *overrides)["records"].select("time_ns", "node", "name", "value").rows()
    return [(round(time_ns / 1e9 - 90, 6), *rest) for time_ns, *rest in rows]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("row.csv").write_text("node,x,y\n" + "".join(f"{node},{200 * node},0\n" for node in range(5)))


@pytest.fixture
def ping():
    """The manual's."""
    for path, code in re.findall(
        r"# (config/\S+)\n(.*?)```", (ROOT / "docs/own_application.md").read_text(), re.S
    ):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(code)
    return *ROW, "application=ping", "application.duration_s=10"


def test_pings_are_timed_and_charged_by_hop(ping):
    run = tables(*ping)
    pongs = run["records"].filter(name="pong").sort("node")
    assert pongs["value"].to_list() == pytest.approx([0.002 * hops for hops in (1, 1, 2, 2, 3, 3, 4, 4)])
    assert [json.loads(each)["hops"] for each in pongs["fields"]] == pongs["node"].to_list()
    found, hops = metrics(run), 2 * 2 * (1 + 2 + 3 + 4)
    assert (found["overhead_messages"], found["application_bytes"], found["records"]) == (hops, 64 * hops, 16)
    told = {name for name in COUNTS if found[name] is not None}
    assert {name.partition("_")[0] for name in told} == {
        *("overhead", "air", "summary", "application", "beacon", "crashes", "flat")
    }


def test_each_receiver_of_a_broadcast_has_its_own_copy():
    write(
        "if node.id == 2: node.broadcast(sent := [[1.5], 'ab', b'c']); sent[0].append(0)",
        "def receive(self, node, payload, sender): payload[0].append(0); node.log(str(payload[0]), sender)",
    )
    assert records() == [(0.001, node, "[1.5, 0]", 2) for node in (1, 3)]
    assert tables(*BRIEF)["messages"].select("kind", "bytes").rows() == [("application", 4 + 2 + 1)]


def test_a_crash_takes_timers_attributes_and_messages_but_not_storage():
    write(
        """\
        if node.id == 0:
            for at_s in 3, 6: node.after(at_s, node.send, 1, at_s)
        if node.id == 1:
            node.storage["lives"] = node.storage.get("lives", 0) + 1
            node.log(f"start {hasattr(self, 'mark')}", node.storage["lives"])
            self.mark = True
            node.after(4.5, node.log, "rang")
            node.after(1, node.log, "cancelled").cancel()
            node.after(9, node.log, "too late")""",
        """\
        def receive(self, node, payload, sender): node.log("got", payload)
        def crash(self, node): node.log("crash", self.mark)
        def stop(self, node):
            if node.id in (1, 2): node.log("stop", node.left_s)""",
    )
    faults = "faults.scripted=[{kind:crash,node:1,at_s:2,for_s:2},{kind:crash,node:2,at_s:-1}]"
    assert records(faults) == [
        (0, 1, "start False", 1),
        (2, 1, "crash", 1),
        (4, 1, "start False", 2),
        (6.001, 1, "got", 6),
        (8.5, 1, "rang", None),
        (10, 1, "stop", 0),
    ]


def test_a_node_knows_itself():
    write(
        "if node.id == 1: node.log(str([node.position, node.neighbours(), node.battery, node.sources['A']]))"
    )
    assert records()[0][2] == "[(200.0, 0.0), [0, 2], 1.0, 4]"


@pytest.mark.slow
@pytest.mark.parametrize("level", ["full", "metrics"])
def test_beside_a_query_each_keeps_its_own_traffic(ping, level):
    log = f"log.level={level}"
    both = tables(*ping, *QUERY, "continuous=true", log)
    named = {name: rows.with_columns(run_id=pl.lit("run")).lazy() for name, rows in both.items()}
    named["runs"] = pl.LazyFrame({"run_id": ["run"]})
    alone = {"own": metrics(tables(*ping, log)), "continuous": metrics(tables(*ROW, *QUERY, log))}
    for name, expected in alone.items():
        own = application_metrics(named.get, name).row(0, named=True)
        for key in "overhead_bytes", "application_bytes", "expected", "records":
            assert own[key] == expected[key]
    whole = metrics(both)
    assert whole["overhead_bytes"] == sum(each["overhead_bytes"] for each in alone.values())
    assert (whole["delivery_ratio"], whole["records"]) == (1, 16)


def test_only_a_run_that_has_it_stores_it(ping):
    own, other = (json.loads(config(*words).to_json()) for words in (ping, (*ROW, *QUERY)))
    assert own["application"]["period_s"] == 5 and "query" not in own and "application" not in other
    with pytest.raises(InputError, match="did you mean period_s"):
        config(*ping, "application.period=1")
    with pytest.raises(InputError, match=r"query: does not apply to an own application; .*continuous=true"):
        config(*ping, "query=ls_lc")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("node.send(5, 0)", "a node from 0 to 4, found 5"),
        ("node.send(1, range(3))", "not range"),
        ("node.broadcast('abc', size=2)", "at least the payload's 3 bytes"),
        ("node.broadcast(None, size=3000)", "2,268 bytes"),
        ("node.after(-1, print)", "a delay from 0"),
        ("node.after(1, None)", "a function for the timer"),
        ("node.log('a', float('nan'))", "finite number"),
        ("self.count = 2", "cannot set self.count"),
        ("node.after(0, self.start, node)", "time stands still"),
    ],
)
def test_a_misuse_names_its_line(start, message, monkeypatch):
    monkeypatch.setattr("dcep.apps.handle.MAX_AT_ONE_INSTANT", 100)
    write(start)
    with pytest.raises(InputError, match=rf"application=mine: .*{message}.*config/application/mine.py:8"):
        tables(*BRIEF)


@pytest.mark.parametrize(
    ("more", "overrides", "message"),
    [
        ("def receive(self, node, *_): node.broadcast(1)", [], "over 1,000 messages are under way"),
        ("def stop(self, node): node.broadcast(1)", [], "can only log"),
        ("async def receive(self, *_): pass", [], "receive to be a plain method"),
        ("duration_s: float = 0", ["application.duration_s=0"], "application.duration_s: expected 0.001"),
        ("", ["network=wired"], "network=wired cannot broadcast"),
    ],
)
def test_what_cannot_be_served_is_refused(more, overrides, message, monkeypatch):
    monkeypatch.setattr("dcep.apps.handle.MAX_UNDER_WAY", 1000)
    write("node.broadcast(1)", more)
    with pytest.raises(InputError, match=message):
        tables(*{word.partition("=")[0]: word for word in (*BRIEF, *overrides)}.values())


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(
        "dcep.study.conformance._processes._in_a_process", lambda work, cases, *_: list(map(work, cases))
    )


@pytest.mark.slow
def test_the_example_conforms(in_this_process):
    create_project(Path())
    assert "3 runs" in conform("gossip", *ROW, "application.duration_s=30")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("node.log('a', random.random())", "not deterministic"),
        ("SEEN[node.id :] = [1]; node.log('a', len(SEEN))", "share something that no message carried"),
        ("pass", "nothing was tested"),
    ],
)
@pytest.mark.slow
def test_conformance_finds_a_flaw(in_this_process, start, message):
    write(start)
    with pytest.raises(AssertionError, match=message):
        conform("application=mine", *ROW, "application.duration_s=1", "faults.crash_every_s=null")


@pytest.mark.slow
def test_the_commands_take_its_archive(ping, dcep):
    succeeded, out, err = dcep("run", *ping, "--json")
    assert succeeded and not err.strip() and json.loads(out)["round_trip_s"] == pytest.approx(0.005)
    assert re.search(r"40  delivered(.|\n)*8  pong", dcep("explain", "results/run")[1])
    assert dcep("view", "results/run", "--out", "run.html")[0]
    assert "same rows" in dcep("verify", "results/run", "--rerun", 1, "--trust")[1]

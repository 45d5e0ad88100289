"""Many producers and spread operators: scripted runs with one planted cause, and drawn ones."""

import random
import re

import polars as pl
import pytest

from dcep.analysis.explanation.misses import as_text, missed as misses_in
from dcep.core.units import SECOND
from dcep.placement.base import by_group
from tests.analysis.explanation.logs import explained, log_of
from tests.analysis.explanation.test_planted import START_S, causes, crash, cut, near, only
from tests.support import TRANSPORTS, tables

pytestmark = pytest.mark.slow

# All hear each other, but for the two units.
PLACES = {"sink": (0, 0), "east": (200, 0), "west": (-200, 0), "ann": (0, 10), "bob": (0, 20), "cat": (0, 30)}
ANN, BOB, CAT, EAST, SINK, WEST = range(6)
PAIRS = "A[value > 0] -> A[value > 0] within 9s"
UNITS = "scenario.classes={unit:{nodes:[east,west]}}", "placement=roadside", "placement.node_class=unit"
# A group of each unit.
EASTERN, WESTERN = (
    next(id for id in range(9) if by_group("id", [EAST, WEST]).groups.host_of(float(id)) == unit)
    for unit in (EAST, WEST)
)


def scripted(folder, query, readings, *overrides, faults=(), present=None):
    """Readings are as in "ann@1 bob@2=0 cat@3#7", with a value and an id. Times count from START_S."""
    rows = [
        f"{label},{START_S + time_s},{x},{y}"
        for label, (x, y) in PLACES.items()
        for time_s in (present or {}).get(label, (-START_S, 500))
    ]
    (folder / "nodes.csv").write_text("\n".join(["node,time,x,y", *rows]))
    samples = re.findall(r"(\w+)@([\d.]+)(?:=(\d+))?(?:#(\d))?", readings)
    rows = [f"{time},A,{producer},{value or 1},{id or 0}" for producer, time, value, id in samples]
    (folder / "readings.csv").write_text("\n".join(["time,stream,producer,value,id", *rows]))
    return [
        *(
            f"scenario.trace={folder}/nodes.csv",
            f"workload.trace={folder}/readings.csv",
            f"query.text={query}",
        ),
        *("workload.start_s=0", "scenario.subscription_s=10", "scenario.drain_s=40", "scenario.sink=sink"),
        *("scenario.sources={A:[ann,bob,cat]}", "network=ideal", "placement=centralized"),
        *("middleware.producer_patience_s=10", f"faults.scripted=[{','.join(faults)}]", *overrides),
    ]


@pytest.fixture
def run(tmp_path):
    return lambda *scene, **more: explained(*scripted(tmp_path, *scene, **more))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_producer_leaves_with_its_reading(run, transport):
    scene = PAIRS, "ann@1 bob@4 cat@30=0", f"transport={transport}"
    missed = run(*scene, faults=[cut("bob", 3)], present={"bob": (-40, 6)}).missed
    assert only(missed, "producer_left", "partition") == (BOB, None, near(6))
    assert "Node bob left with it. Behind that, at 44.000 s: no path led" in missed["detail"].item()


@pytest.mark.parametrize("more", ["placement=vehicles", "log.level=metrics"])
def test_it_leaves_with_an_event_of_its_own_or_unlogged(tmp_path, more):
    scene = f"{PAIRS} group by producer", "ann@1 bob@2 ann@3 bob@4 cat@30=0", more
    overrides = scripted(tmp_path, *scene, faults=[cut("bob", 3)], present={"bob": (-40, 6)})
    rows = misses_in(log_of(tables(*overrides), *overrides))
    assert only(rows, "producer_left", "partition") == (BOB, None, near(6))


def test_a_producer_that_stays_is_only_cut_off(run):
    missed = run(PAIRS, "ann@1 bob@4 cat@30=0", faults=[cut("bob", 3)]).missed
    assert only(missed, "partition") == (BOB, SINK, near(4))


def test_a_subscription_never_reaches_one_producer(run):
    """The others are fed, and cat's join is lost too, later."""
    scene, faults = (PAIRS, "ann@1 bob@4 ann@30=0"), [cut("bob", 0), cut("cat", 0)]
    missed = run(*scene, faults=faults, present={"bob": (2, 500), "cat": (3, 500)}).missed
    assert only(missed, "not_subscribed", "partition") == (BOB, None, near(4))
    assert "join of node bob never arrived" in missed["detail"].item()


def test_a_subscription_comes_too_late(run):
    scene = PAIRS, "ann@1 bob@4 ann@5=0 ann@30=0"
    more = {"faults": [cut("bob", 0, 20)], "present": {"bob": (2, 500)}}
    missed = run(*scene, "transport.history_s=0", **more).missed
    assert only(missed, "not_subscribed", "partition") == (BOB, None, near(4))
    missed = run(*scene, **more).missed  # it sends what it has kept
    assert causes(missed) == [("producer_given_up", "partition")]
    assert re.search("given up on node bob.*subscription reached node bob only then", missed["detail"].item())


def test_a_producer_is_given_up_and_its_reading_is_late(run):
    scene, faults = (PAIRS, "ann@1 bob@4 ann@8 cat@30=0"), [cut("bob", 3.5, 20)]
    missed, false, _, _ = run(*scene, faults=faults)
    assert causes(missed) == 2 * causes(false) == 2 * [("producer_given_up", "partition")]
    assert "given up on node bob at 54.0" in missed["detail"][0]
    missed = run(*scene, "buffer_s=1", faults=faults).missed
    assert causes(missed) == 2 * [("too_late", "partition")] and "from node bob" in missed["detail"][0]


def test_a_reading_behind_the_watermark_makes_no_false_mean(run):
    """Nothing newer has been released when bob's comes, but ann's has left the window."""
    scene = "avg(A[value > 0].value, 5s) > 50", "ann@1=1 bob@4=60 cat@30=0"
    assert not run(*scene, faults=[cut("bob", 3.5, 20)]).false_positives.height


@pytest.mark.parametrize(
    ("cause", "root", "more", "waited_s"),
    [
        ("producer_left", "producer_left", {"present": {"bob": (-40, 3.5)}}, 9),  # last heard at 3 s
        ("producer_to_come", "producer_to_come", {"present": {"bob": (25, 500)}}, 10),
        ("producer_silent", "partition", {"faults": [cut("bob", 3.5, 6)]}, 5),
        ("producer_silent", "node_down", {"faults": [crash("bob", 3.5, 6)]}, 5),
    ],
)
def test_a_delay_names_the_producer_that_was_awaited(run, cause, root, more, waited_s):
    explanation = run(PAIRS, "ann@1 cat@5 ann@41 cat@42 cat@50=0", **more)
    first, second = explanation.delays.iter_rows(named=True)
    assert (first["cause"], first["root_cause"], first["producer"]) == (cause, root, BOB)
    assert (
        first["awaiting_ns"] / SECOND == near(waited_s, 1.1) and first["awaiting_ns"] <= first["buffering_ns"]
    )
    assert (second["awaiting_ns"], second["cause"]) == (0, None)
    assert re.search(f"{cause}: .*\n.*waited for node bob", as_text({"continuous": explanation}, 3))


def test_a_producer_that_comes_only_after_the_run_is_yet_to_come(run):
    delays = run(PAIRS, "ann@1 cat@5 cat@30=0", present={"bob": (400, 500)}).delays
    assert delays.select("cause", "producer").rows() == [("producer_to_come", BOB)]


def test_a_stall_names_the_producer(run):
    """And not cat, whose last messages are lost as well, but after the match was due."""
    present = {"bob": (-40, 3.5), "cat": (-40, 20)}
    scene = PAIRS, "ann@1 ann@5 ann@30=0", "middleware.producer_patience_s=inf"
    missed = run(*scene, faults=[cut("cat", 15)], present=present).missed
    assert causes(missed) == [("still_under_way", "producer_left")]
    assert "waited for node bob, which had left" in missed["detail"].item()


@pytest.mark.parametrize("level", ["full", "metrics"])
@pytest.mark.parametrize(("unit", "id"), [(EAST, EASTERN), (WEST, WESTERN)])
def test_only_the_instance_of_its_group_is_blamed(tmp_path, level, unit, id):
    readings = f"ann@1#{EASTERN} ann@2#{WESTERN} bob@8#{id} cat@30=0"
    scene = f"{PAIRS} group by id", readings, *UNITS, f"log.level={level}"
    overrides = scripted(tmp_path, *scene, faults=[cut("bob", 7)])
    assert only(misses_in(log_of(tables(*overrides), *overrides)), "partition")[:2] == (BOB, unit)


@pytest.mark.parametrize("placement", [(), UNITS])
def test_a_loss_in_another_group_is_not_blamed_for_a_wrong_match(run, placement):
    """Bob's loss shifts the pairs of its group. Cat's comes later, and is of the other."""
    one, other = f"#{EASTERN}", f"#{WESTERN}"
    readings = f"bob@1{one} ann@2{one} cat@2.5{other} ann@3{one} ann@4{one} ann@30=0"
    query, faults = "A[value > 0]{2} group by id", [cut("bob", 0.5), crash("cat", 2.2, 0.5)]
    missed = run(query, readings, *placement, faults=faults).missed
    assert causes(missed) == [("partition", "partition"), ("consumed_by_wrong_match", "partition")]


def test_a_lost_message_is_nothing_to_a_leaf_that_filters_the_reading_out(run):
    """Bob's reading was only for the second leaf. It is lost after cat's, which the first one needed."""
    query = "avg(A[value < 5].value, 9s) > 2 | count(A[value != 3 and value != 1], 1s) >= 9"
    faults = [crash("cat", 0.5, 1), cut("bob", 1.5)]
    false = run(query, "cat@1=1 bob@2=7 ann@3=3 ann@30=0", faults=faults).false_positives
    assert only(false, "node_down")[0] == CAT


QUERIES = [
    "A[value > 50] -> B[value > 50] within 8s group by id",
    "(count(A[value > 30], 5s) >= 2 group by producer) -> (B[value > 70] group by producer) within 9s",
    "A[value > 40]{2} group by producer",
    "A[value > 60] -> !B[value > 80] -> A[value < 30] within 9s group by id",
    "(A[value > 70] | B[value > 70] group by id) -> A[value < 20] within 5s",
    "avg(A.value, 6s) > 55 group by id",
    "A[value > 80]",
]
SET_UPS = [
    ["placement=roadside"],
    ["placement=roadside", "placement.on_producers=true", "network=olsr"],
    ["placement=vehicles", "queries={copies:2,sinks:2,gap_s:10,share:true}"],
    ["placement=heuristic", "transport.history_s=0"],
    ["placement=roadside", "network=epidemic"],
    ["placement=one_hop_neighbors", "middleware.producer_patience_s=inf"],
]


def drawn(folder, seed):
    chance, rows = random.Random(seed), ["node,time,x,y", "sink,0,0,0", "sink,200,0,0"]
    for car in range(8):
        came = chance.choice([0, chance.uniform(0, 70)])
        for time_s in came, chance.choice([200, max(came, 40) + chance.uniform(5, 40)]):
            rows.append(f"car{car},{time_s},{chance.uniform(-450, 450)},{chance.uniform(-200, 200)}")
    (folder / "nodes.csv").write_text("\n".join(rows))
    return [
        *(f"scenario.trace={folder}/nodes.csv", "scenario.subscription_s=10", "scenario.drain_s=20"),
        *("scenario.sink=sink", "scenario.sources={A:'car*',B:[car0,car1,car2]}", "scenario.max_gap_s=inf"),
        "scenario.classes={roadside_unit:{at:[[150,0],[-150,0]],interfaces:[radio]}}",
        *("network=ideal", "workload=periodic", "workload.duration_s=40", "workload.period_s=3"),
        *("workload.attributes={id:{among:[1,2,3]}}", "middleware.producer_patience_s=6", f"seed={seed}"),
        *chance.choice([[], ["faults={crash_every_s:150,crash_for_s:10,crashing:all}"]]),
        f"query.text={QUERIES[seed % len(QUERIES)]}",
        f"buffer_s={chance.choice(['inf', 'inf', '0', '2'])}",
        f"transport={chance.choice(TRANSPORTS)}",
        *SET_UPS[seed % len(SET_UPS)],
    ]


def test_each_miss_has_one_known_cause(tmp_path):
    found = set()
    for seed in range(12):
        missed, _, _, delays = explained(*drawn(tmp_path, seed))
        found |= {*missed["cause"], *delays["cause"]}
        assert delays.filter(pl.col("awaiting_ns") > pl.col("buffering_ns")).is_empty()
    assert found >= {"producer_left", "producer_to_come", "producer_silent", "not_subscribed"}

"""Switches of placement in the middle of the readings, and then in whole runs."""

import json
import random
from collections import Counter

import polars as pl
import pytest

from dcep.core.units import NEVER, SECOND
from dcep.study.definition import Request, load_study
from dcep.study.plan import plan_study
from tests.apps.continuous.stage import NODES, START, Asked, Scripted, play
from tests.apps.continuous.test_invariant import drawn, expected
from tests.cep.random_queries import random_rows, readings_of, text_of
from tests.support import config, metrics, readings, tables, warnings_of

pytestmark = pytest.mark.slow

NERVOUS = ["placement.window_s=2", "placement.hold_s=0", "placement.report_s=500"]


class Fickle(Scripted):
    """At some moments of the readings a neighbour is lost, which a nervous sink takes for fast movement."""

    def __init__(self, delay, moments_s):
        super().__init__(delay)
        self._moments_s = moments_s

    def neighbours(self, node):
        passing = any(0 <= at_s - (self.now - START) / SECOND < 2 for at_s in self._moments_s)
        return sorted({*super().neighbours(node), *[NODES - 1] * passing} - {node})


@pytest.mark.parametrize("fast", ["centralized", "heuristic", "one_hop_neighbors"])
def test_the_invariant_survives_switches(fast):
    switched = superseded = 0
    overrides = [*NERVOUS, f"placement.classes.hm_hd.placement={{kind:{fast}}}"]
    for seed in range(50):
        chance = random.Random(f"{fast} {seed}")
        asked = Asked(text_of(drawn(chance, rows := random_rows(chance))), subscribed_s=-200, end_s=400)
        network = Fickle(
            lambda kind, copy, chance=chance: None if chance.random() < 0.3 else chance.uniform(0, 3),
            [chance.uniform(-5, 20) for _ in range(3)],
        )
        sources = {stream: chance.randrange(NODES) for stream in "ABC"}
        notes = play(
            network, [asked], readings_of(rows), "automatic_paper", NEVER, sources, overrides=overrides
        )
        got, wanted = Counter(ids for _, ids in notes.notified), Counter(expected(asked, rows))
        assert got.keys() == wanted.keys() and got >= wanted, (seed, asked)
        assert got == wanted or fast == "one_hop_neighbors", (seed, asked)
        assert sorted(each[1:] for each in notes.of("removals")) == sorted(
            each[1:] for each in notes.of("hosts")
        )
        switched += notes.of("reconfigurations")[-1].generation > 1 and bool(wanted)
        superseded += notes.causes().count("superseded")
    assert switched > 10 and superseded > 20


def test_without_a_buffer_a_match_that_spans_a_switch_is_found_once():
    overrides = [*NERVOUS, "placement.classes.hm_hd.placement={kind:centralized}"]
    samples = readings("A@0 B@1 A@8 B@11 A@30 B@31")
    notes = play(
        Fickle(lambda *_: 0.001, [9]), "A -> B within 5s", samples, "automatic_paper", overrides=overrides
    )
    assert [(each.time_ns - START) // SECOND for each in notes.of("reconfigurations")[1:]] == [10, 12]
    assert [ids for _, ids in notes.notified] == [(0, 1), (2, 3), (4, 5)]


@pytest.mark.parametrize(
    ("scenario", "name"),
    [("lm_hd_chain", "lm_hd"), ("hm_ld_ruins", "hm_ld"), ("hm_hd_ruins", "hm_hd"), ("lm_ld", "lm_ld")],
)
def test_a_scenario_is_taken_for_its_class(scenario, name):
    run = tables(
        f"scenario={scenario}",
        "placement=automatic_paper",
        "query=ls_hc",
        "buffer_s=inf",
        "scenario.subscription_s=600",
    )
    assert run["reconfigurations"]["mobility_class"][-1] == name


@pytest.fixture(scope="module")
def changing():
    workload = (
        "query=ls_lc_far",
        "workload.rounds=40",
        "workload.period_s=30",
        "middleware.marker_interval_s=60",
    )
    return tables("scenario=changing", "placement=automatic_paper", "buffer_s=inf", "seed=5", *workload)


def test_a_changing_scenario_is_followed_and_nothing_is_lost(changing):
    steps, found = changing["reconfigurations"], metrics(changing)
    at_end_of_stage = [
        steps.filter(pl.col("time_ns") < (90 + 600 * stage) * SECOND).row(-1) for stage in (1, 2, 3, 4)
    ]
    assert [row[2:5] for row in at_end_of_stage] == [
        ("lm_hd", "topology_tree", False),
        ("hm_ld", "remote_areas", True),
        ("hm_hd", "one_hop_neighbors", True),
        ("lm_hd", "topology_tree", False),
    ]
    assert (found["delivery_ratio"], found["false_positives"]) == (1, 0)
    assert found["switches"] == steps["generation"].max() == changing["hosts"]["replica"].max() // 1000
    assert found["reconfiguration_messages"] > 100


def test_messages_are_carried_only_while_the_mode_says_so(changing):
    first_ns = changing["reconfigurations"].filter(carry=True)["time_ns"].min()
    assert changing["carried"]["time_ns"].min() == first_ns > 690 * SECOND
    # Events that had been waiting for a route are handed over.
    stranded = changing["waits"].filter(kind="event", cause="no_route")["message_id"]
    carried = changing["contents"].join(changing["carried"], on="message_id")["original_id"]
    assert set(stranded) & set(carried)


FAR = "placement=automatic", "query=ls_lc_far", "workload.period_s=20", "middleware.marker_interval_s=20"


def test_a_partition_that_heals_is_waited_out_and_carriers_stay_silent():
    found = metrics(tables("scenario=changing", *FAR, "workload.rounds=40"))
    assert found["delivery_ratio"] == 1
    assert found["summary_bytes"] == found["reconfiguration_bytes"] == found["switches"] == 0


@pytest.mark.parametrize(("patience_s", "from_s"), [(1800, 1290 + 300), (100, 690 + 100)])
def test_one_that_lasts_is_carried_across_in_time(patience_s, from_s):
    """It begins at 690 s. The readings end at 1,290 s, and the drain lasts 600 s."""
    stages = "scenario.stages=[{for_s:600,pace:1,present:1},{for_s:600,pace:8,present:0.13}]"
    run = tables(
        "scenario=changing", stages, *FAR, "workload.rounds=30", f"placement.patience_s={patience_s}"
    )
    assert from_s - 10 <= run["carried"]["time_ns"].min() / SECOND <= from_s + 60
    assert (metrics(run)["delivery_ratio"], metrics(run)["duplicates"]) == (1, 0)


def test_without_routes_it_carries_after_half_of_its_lead():
    run = tables("scenario=hm_ld_ruins", *FAR, "workload.rounds=3")
    assert (
        run["reconfigurations"].row(0)[0] == (30 + 600 // 2) * SECOND and metrics(run)["delivery_ratio"] == 1
    )


def test_the_papers_study_pins_the_papers_table():
    study = load_study(Request("test", base="reconfiguration"))
    runs = plan_study(study, ["seed=1", "query=hs_lc", "buffer_s=inf"]).runs
    pinned = [
        policy for run in runs if (policy := json.loads(run.config)["placement"])["kind"] == "automatic"
    ]
    paper = config("placement=automatic_paper").placement.model_dump(mode="json")
    assert pinned and all(policy | {"name": paper["name"]} == paper for policy in pinned)


def test_automatic_brings_a_network_that_carries_and_warns_of_another():
    assert config("placement=automatic").network.kind == "epidemic"
    assert "only moves operators" in warnings_of("placement=automatic", "network=olsr")[0]


def test_a_class_may_be_given_another_policy():
    setup = config(
        "placement=automatic", "placement.classes.hm_ld.placement={kind:heuristic}"
    ).placement.classes["hm_ld"]
    assert (setup.placement.kind, setup.carry) == ("heuristic", True)

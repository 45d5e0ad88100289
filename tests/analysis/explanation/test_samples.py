"""Runs that nobody scripted: samples of the studies, and drawn set-ups."""

import random
import shlex

import polars as pl
import pytest

from dcep.analysis.explanation.misses import missed
from dcep.archive.reader import Archive
from dcep.archive.runlog import RunLog
from dcep.archive.schema import REPLICAS_PER_GENERATION
from dcep.locations import ROOT
from dcep.placement.base import MAX_REPLICAS
from dcep.study.reading import regenerating_command
from tests.analysis.explanation.logs import explained, log_of
from tests.apps.continuous.stage import TRANSPORTS
from tests.support import config, tables

pytestmark = pytest.mark.slow

REFERENCE = ROOT / "results" / "reference"
STUDIES = [
    "distributed_placement",
    "reconfiguration",
    "policy_benchmark",
    "mobile_queries",
    "proximity",
]
QUERIES = [
    "(A & D) -> (E | F[value > 50]{2}) within 20s",
    "D -> !E -> F within 30s",
    "avg(D.value, 20s) > 40 & (E | D) within 10s select last reuse",
    "D -> (E | F)+ -> A within 20s",
    "D -> D within 9s",
    "A & D within 5s select each reuse",
]
SET_UPS = [
    ["placement=centralized", "network=olsr"],
    ["placement=one_hop_neighbors", "dispatcher=every_copy"],
    ["placement=automatic", "processing.partial_events=2"],
    ["adaptation=periodic", "adaptation.period_s=10", "migration=drop", "adaptation.failure_s=5"],
    ["queries={copies:2,sinks:2,gap_s:20,share:true}", "buffer_s=2"],
    ["buffer_s=inf", "resources.memory_bytes=600", "data_store=persistent"],
]


@pytest.mark.parametrize("study", STUDIES)
def test_each_miss_in_a_study_has_one_known_cause(study):
    """By way of the command that an archive without messages gives, which must make the same run."""
    archive = Archive(REFERENCE / study)
    lossy = archive.summary("metrics").filter(pl.col("true_positives") < pl.col("expected"))
    quick = lossy.filter(pl.col("overhead_messages") <= pl.col("overhead_messages").median())
    for counts in quick.sample(min(3, quick.height), seed=1).iter_rows(named=True):
        row = archive.summary("runs").row(by_predicate=pl.col("run_id") == counts["run_id"], named=True)
        overrides = shlex.split(regenerating_command(RunLog(archive, row)))[2:-2]
        assert explained(*overrides).missed.height == counts["expected"] - counts["true_positives"] > 0
    assert quick.height


def test_the_command_keeps_the_keys_of_a_query_whose_text_was_replaced():
    made = config("query=generated", "query.text=A & B")
    row = {"run_id": made.run_id(), "query": "custom", "query.text": "A & B", "config": made.to_json()}
    assert (
        config(
            *shlex.split(regenerating_command(RunLog(Archive(REFERENCE / STUDIES[0]), row)))[2:-2]
        ).run_id()
        == row["run_id"]
    )


def drawn(seed):
    return [
        *("network=ideal", "scenario.range_m=15", "scenario.speed=1", "scenario.drain_s=20", f"seed={seed}"),
        *(
            "workload=periodic",
            "workload.duration_s=60",
            "workload.period_s=3",
            "middleware.marker_interval_s=5",
        ),
        "faults={crash_every_s:150,crash_for_s:10,crashing:all}",
        f"query.text={random.Random(seed).choice(QUERIES)}",
        f"buffer_s={['0', 'inf'][seed // len(SET_UPS) % 2]}",
        f"transport={TRANSPORTS[seed // 2 // len(SET_UPS) % 3]}",
        *SET_UPS[seed % len(SET_UPS)],
    ]


def test_each_miss_under_faults_has_one_known_cause():
    causes = {cause for seed in range(36) for cause in explained(*drawn(seed)).missed["cause"]}
    assert len(causes) >= 7


def test_without_hops_only_the_networks_causes_change():
    full, bare = (
        missed(log_of(tables(*overrides), *overrides))["cause"]
        for level in ("full", "metrics")
        for overrides in [
            (*drawn(0), "scenario.range_m=17", "placement.subscribe=false", f"log.level={level}")
        ]
    )
    at_nodes = ~full.is_in(["partition", "no_route", "next_hop_moved_away", "collisions", "node_down"])
    assert 0 < at_nodes.sum() < len(full) == len(bare)
    assert full.filter(at_nodes).equals(bare.filter(at_nodes))
    assert set(bare.filter(~at_nodes)) <= {"partition", "lost_in_network", "node_down"}


def test_generations_are_read_as_the_simulator_numbers_them():
    assert REPLICAS_PER_GENERATION == MAX_REPLICAS

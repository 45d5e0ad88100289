"""The metrics and diagnostics of runs with many producers and spread operators."""

from types import SimpleNamespace

import polars as pl
import pytest

from dcep.analysis.diagnostics import NEVER_CONNECTED, reasons, stalls
from tests.analysis.explanation.logs import metrics_of
from tests.analysis.explanation.test_planted import cut
from tests.analysis.explanation.test_producers import EASTERN, PAIRS, UNITS, scripted
from tests.support import metrics, summaries, tables

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    return lambda *scene, **more: tables(*scripted(tmp_path, *scene, **more))


def diagnosed(diagnosis, log):
    def table(name):
        return log[name].lazy().with_columns(run_id=pl.lit("run"))

    archive = SimpleNamespace(names=log, rows=lambda name: log[name].height, table=table)
    return diagnosis(archive, summaries(log)["metrics"])


def test_a_spread_operator_is_placed_when_its_last_host_has_it(run):
    scene = f"{PAIRS} group by id", f"ann@1#{EASTERN} bob@2#{EASTERN} cat@9=0", *UNITS
    prompt, slow, never = (
        metrics(run(*scene, faults=faults)) for faults in ([], [cut("west", -20, 15)], [cut("west", -20)])
    )
    assert prompt["placement_s"] < 0.1 and 5 <= slow["placement_s"] < 7 and never["placement_s"] is None
    assert prompt["placed_in_time"] and not never["placed_in_time"]
    assert (prompt["deployed"], prompt["delivery_ratio"], prompt["duplicates"]) == (1, 1, 0)


def test_joins_are_the_continuous_queries_and_no_single_querys(run):
    log = run(PAIRS, "ann@1 bob@2")
    assert metrics_of(log, "continuous")["overhead_messages"] == metrics(log)["overhead_messages"]
    of_query = summaries(log)["query_metrics"]["subscription_messages"].item()
    assert metrics(log)["subscription_messages"] - of_query == 3


def test_a_stall_names_the_producer(run):
    log = run(
        PAIRS, "ann@1 ann@5 ann@30=0", "middleware.producer_patience_s=inf", present={"bob": (-40, 3.5)}
    )
    assert diagnosed(stalls, log)["run"].endswith(
        "waits for the producer bob, which is silent from 43.0 s on"
    )


def test_a_stream_is_cut_off_only_if_all_its_producers_are(run):
    one, both = (
        diagnosed(reasons, run(PAIRS, "ann@1 bob@2", faults=[cut(node, 0) for node in nodes]))
        for nodes in (["bob"], ["ann", "bob"])
    )
    assert not one and both == {NEVER_CONNECTED: 1}

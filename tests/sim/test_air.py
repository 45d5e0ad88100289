"""The table `air`, against the log of hops."""

import polars as pl
import pytest

from tests.support import metrics, tables

pytestmark = pytest.mark.slow

SHORT = ("workload.rounds=2", "scenario.nodes=12", "scenario.drain_s=5")
PLACES = ("scenario=layout_d",)
MOBILE = ("mobile_query=reactive", "workload.duration_s=20", "mobile_query.start_s=10")


@pytest.mark.parametrize(
    ("overrides", "header", "acknowledged"),
    [
        ((*SHORT, "network.edge_loss=0.5"), 64, True),
        ((*SHORT, "network=epidemic"), 64, True),
        ((*SHORT, "network=wired"), 30, False),
        ((*PLACES, "network=radio"), 64, False),
        ((*PLACES, "network=ideal"), 28, False),
        ((*MOBILE, "network=ideal"), 28, False),
    ],
)
def test_it_is_every_attempt_with_its_headers_and_the_link_layers_acks(overrides, header, acknowledged):
    run, attempts = tables(*overrides, "log.beacons=true"), pl.col("attempts").cast(pl.Int64)
    hops = run["messages"]
    sent = hops.group_by(node="sender").agg(
        attempts.sum(), data=(attempts * (pl.col("bytes") + header)).sum()
    )
    # A frame that arrived was acknowledged: at least once, and at most once for each attempt.
    arrived = hops.filter(outcome="delivered").drop_nulls("receiver").head(hops.height * acknowledged)
    due = arrived.group_by(node="receiver").agg(least=pl.len(), most=attempts.sum())
    nodes = run["air"].join(sent, "node", "left").join(due, "node", "left").fill_null(0)
    acks = nodes["frames"] - nodes["attempts"]
    assert nodes.height == run["nodes"].height and hops["attempts"].sum() > 0
    assert (nodes["bytes"] == nodes["data"] + 14 * acks).all()
    assert acks.is_between(nodes["least"], nodes["most"]).all()
    assert metrics(run)["air_bytes"] == nodes["bytes"].sum()


def test_the_log_level_does_not_change_it():
    assert tables(*SHORT, "log.level=metrics")["air"].equals(tables(*SHORT, "log.beacons=true")["air"])

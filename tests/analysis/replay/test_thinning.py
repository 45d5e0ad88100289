"""What is kept of a large run, and the layout of nodes without positions."""

import re

import numpy as np
import polars as pl
import pytest

from dcep.analysis.explanation.misses import missed
from dcep.analysis.replay import world
from dcep.analysis.replay.page import replay
from dcep.analysis.replay.thinning import Limits, longest, spread
from dcep.archive.reader import Archive
from dcep.study.reading import logged_run
from tests.analysis.replay.pages import table


def shown(limits, *folders):
    return replay([logged_run(Archive(folder), None) for folder in folders], limits)


def test_messages_are_kept_whole_and_evenly_with_those_of_misses(archive):
    folder = archive("centralized")
    logged = table(folder, "messages")
    thinned = shown(Limits(traffic=logged.height // 4), folder)
    tables = thinned.data["runs"][0]["tables"]
    kept = logged.filter(pl.col("message_id").is_in(tables["hops"]["message_id"]))
    assert kept.height == len(tables["hops"]["message_id"])
    assert f"({kept.height:,} of {logged.height:,} hops)" in thinned.warnings[0]
    for third in np.array_split(logged.sort("time_ns")["message_id"], 3):
        assert np.isin(third, kept["message_id"]).mean() == pytest.approx(0.25, abs=0.06)
    assert sum(tables["bins"]["hops"]) == logged.height

    tables = shown(Limits(traffic=0), folder).data["runs"][0]["tables"]
    blamed = set(missed(logged_run(Archive(folder), None))["message_id"]) - {None}
    assert blamed and blamed <= set(tables["hops"]["message_id"]) and len(tables["hops"]["message_id"]) < 50


def test_two_runs_are_thinned_alike(archive):
    warnings = shown(Limits(traffic=500), archive("heuristic"), archive("centralized")).warnings
    assert len(warnings) == 2
    assert len({re.search(r"About \S+%", warning)[0] for warning in warnings}) == 1


def test_thinned_paths_keep_absences_and_jumps_and_state_their_error():
    zigzag = [(0, time, float(time), float(time % 2 * 3)) for time in range(101)]
    away = [
        (0, 100, None, None),
        (0, 150, None, None),
        (0, 150, 7.0, 7.0),
        (0, 161, 8.0, 8.0),
        (0, 161, 0.0, 0.0),
    ]
    corners = pl.DataFrame(
        [*zigzag, *away, (1, 0, 1.0, 1.0)], ["node", "time_ns", "x_m", "y_m"], orient="row"
    )
    notes = []
    kept = world.thinned(corners, 11, notes)
    assert kept.rows() == [*zigzag[::10], *away, (1, 0, 1.0, 1.0)]
    assert "up to 3.0 m" in notes[0]


def test_rare_causes_and_lasting_spans_stay():
    notes = []
    rows = pl.DataFrame({"cause": ["common"] * 7 + ["rare"] + ["common"] * 92})
    assert spread(rows, 10, "misses", notes, by="cause")["cause"].to_list().count("rare") == 1
    spans = pl.DataFrame({"time_ns": [0, 1, 2], "end_ns": [1, None, 9]})
    assert longest(spans, 2, "links", notes)["time_ns"].to_list() == [1, 2]
    assert notes == [
        "11 of 100 misses are shown, spread over the run.",
        "Only the 2 longest of 3 links are shown.",
    ]


@pytest.mark.parametrize("nodes", [1, 2, 20, world.MAX_RELAXED_NODES + 1])
def test_a_layout_is_repeatable_and_keeps_linked_nodes_near_but_apart(nodes):
    chain = np.random.default_rng(1).permutation(nodes)[: nodes - 1]  # and one node alone
    links = pl.DataFrame({"a": chain[:-1], "b": chain[1:]}).with_columns(
        up_ns=0, down_ns=pl.lit(None, pl.Int64)
    )
    laid = world.graph_layout(nodes, links, 100)
    assert laid.equals(world.graph_layout(nodes, links.reverse(), 100))
    points = laid["x_m"].to_numpy() + 1j * laid["y_m"].to_numpy()
    assert (np.abs(points[:, None] - points) + np.eye(nodes) > 0.5).all()
    assert (np.abs(np.diff(points[chain])) < 1.5).all()

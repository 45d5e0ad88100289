"""A sweep's policies in their ranks, with their means and their paired comparisons with a reference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Contest, Field, ranks, samples_of, underdelivering
from dcep.analysis.drawing.forest import draw_estimates, draw_lines
from dcep.analysis.drawing.style import (
    WIDTH_IN,
    Look,
    keys_label,
    looks_of,
    say_empty,
    set_ticks,
    short_number,
    shortened,
    value_label,
)
from dcep.analysis.measures import AIR, COSTS, MEASURES
from dcep.analysis.samples import deterministic, events_of, mean_of
from dcep.analysis.spec import Benchmark
from dcep.analysis.statistics import POSITIVE, SHARE, Estimate
from dcep.analysis.summaries import ESTIMATE, EVENTS, common_delays

RATIO = "overhead_ratio"
DELIVERY = "delivery_difference"
DELAY = "delay_difference_s"
COMMON_DELAY = "common_delay_difference_s"
COMPARISONS = (RATIO, DELIVERY, DELAY, COMMON_DELAY)

Row = tuple[str, Estimate, int]  # a measure, and from how many cells it comes


def leaderboard(field: Field, rules: Benchmark, reference: str | None, delays: pl.DataFrame) -> pl.DataFrame:
    """A row per board, policy and measure. All the comparisons are one family; the means are in none."""
    boards = field.boards()
    family = len(COMPARISONS) * sum(len(board.candidates) - 1 for board in boards)
    rows = []
    for board in boards:
        base, ranked = _reference(board, reference), ranks(board.candidates, rules.margin)
        short = underdelivering(board.candidates)
        unranked = sorted((each for each in board.candidates if each not in ranked), key=lambda e: e.oracle)
        for candidate in (*ranked, *unranked):
            about = (field.sweep, *board.keys.values(), ranked.get(candidate), candidate.label, base.label)
            compared = [] if candidate is base else _comparisons(candidate, base, delays, family)
            marks = dict.fromkeys(COSTS, candidate in short) | {RATIO: candidate in short or base in short}
            for own, size in (means(candidate, rules.measures), None), (compared, family):
                rows += [
                    (*about, measure, *estimate, cells, size, marks.get(measure), *(events or (None, None)))
                    for measure, estimate, cells in own
                    for events in [events_of(candidate.runs, measure)]
                ]
    schema: dict[str, Any] = {
        "sweep": pl.String,
        **{key: field.runs.schema[key] for key in field.board_keys},
        "rank": pl.Int64,
        **dict.fromkeys(("placement", "reference", "measure"), pl.String),
        **ESTIMATE,
        **dict.fromkeys(("cells", "family"), pl.Int64),
        shortfall.COLUMN: pl.Boolean,
        **EVENTS,
    }
    return pl.DataFrame(rows, schema, orient="row")


def _reference(board: Contest, wanted: str | None) -> Candidate:
    """Where overrides have left the study's own out, the first that is no oracle."""
    return min(board.candidates, key=lambda each: (each.runs["placement"][0] != wanted, each.oracle))


def means(candidate: Candidate, further: Sequence[str] = ()) -> Iterator[Row]:
    for measure in candidate.costs:
        samples = candidate.samples(measure)
        yield (
            measure,
            estimates.geometric_mean(samples, deterministic([candidate.runs])),
            len(estimates.positive(samples) or samples),
        )
    for measure in dict.fromkeys(("delivery_ratio", "delay_mean_s", *further)):
        if measure not in candidate.costs:
            yield measure, mean_of(candidate.runs, measure), len(candidate.samples(measure))


def _comparisons(candidate: Candidate, base: Candidate, delays: pl.DataFrame, family: int) -> Iterator[Row]:
    overheads = candidate.overhead, base.overhead
    exact = deterministic([candidate.runs, base.runs])
    yield RATIO, estimates.geometric_ratio(*overheads, family, exact), len(estimates.quotients(*overheads))
    both = common_delays(candidate.runs, base.runs, delays, candidate.cell_keys)
    for measure, domain, (own, other) in (
        (DELIVERY, SHARE, (candidate.delivery, base.delivery)),
        (DELAY, POSITIVE, (each.samples("delay_mean_s") for each in (candidate, base))),
        (COMMON_DELAY, POSITIVE, (samples_of(both, candidate.cell_keys, s) for s in ("first_s", "second_s"))),
    ):
        estimate = statistics.difference(*estimates.sides(own, other), family, domain._replace(exact=exact))
        yield measure, estimate, len(estimates.shared(own, other))


LINE_IN = 0.155
COLUMN_PT = 34  # of a list of means


def draw_leaderboard(data: pl.DataFrame, field: Field) -> Figure:
    boards = data.partition_by(field.board_keys) if field.board_keys else [data]
    heights = [0.3 + LINE_IN * board["placement"].n_unique() for board in boards]
    figure = Figure((WIDTH_IN, 0.5 + sum(heights) + 0.3 * len(boards)), layout="constrained")
    grid = figure.subplots(len(boards), 3, sharex="col", squeeze=False, height_ratios=heights)
    looks = looks_of(data["placement"])
    panels = {
        RATIO: (field.overhead, "Ratio"),
        DELIVERY: ("delivery_ratio", "Difference"),
        COMMON_DELAY: ("delay_mean_s", "Difference on common events"),
    }
    for row, board in zip(grid, boards, strict=True):
        for axes, (comparison, (measure, label)) in zip(row, panels.items(), strict=True):
            _scale(axes, data.filter(measure=comparison), log=comparison == RATIO)
            _draw_comparison(axes, board, comparison, looks)
            _list_means(axes, board.filter(measure=measure), data["cells"].max(), "mean", 0)
            if comparison == RATIO and measure != AIR and AIR in board["measure"]:
                _list_means(axes, board.filter(measure=AIR), data["cells"].max(), "bytes\non air", COLUMN_PT)
            axes.set_title(value_label(MEASURES[measure].label, width=20), pad=4)
            axes.set_xlabel(label if board is boards[-1] else "")
            axes.tick_params(labelbottom=True)
        names = board.unique("placement", maintain_order=True).select("placement", "rank").rows()
        labels = [f"{shortened(name, 15, 20)}  {rank or '–':\u2007>2}" for name, rank in names]
        row[0].set_yticks(range(len(names)), labels)
        title = keys_label({key: board[key][0] for key in field.board_keys})
        heading = "\n".join(filter(None, [title, f"against {shortened(board['reference'][0], 15, 20)}"]))
        row[0].annotate(
            heading, (0, 1), (-4, 4), "axes fraction", "offset points", ha="right", weight="bold", size=7
        )
    return figure


def _scale(axes: Axes, data: pl.DataFrame, log: bool) -> None:
    """One wide interval must not squeeze all the means together, so it may run off the edge."""

    def places(*columns: str) -> list[float]:
        values = [value for name in columns for value in data[name].drop_nulls()]
        return [0.0, *((math.log(value) if value else -math.inf) if log else value for value in values)]

    centres, ends = places("mean"), places("mean", "low", "high")
    span = max(max(centres) - min(centres), 0.5 if log else 0) or 0.1
    low, high = max(min(ends), min(centres) - span), min(max(ends), max(centres) + span)
    limits = (low - 0.08 * span, high + 0.08 * span)
    if log:
        axes.set_xscale("log")
        limits = (math.exp(limits[0]), math.exp(limits[1]))
    axes.set_xlim(limits)
    set_ticks(axes.xaxis, 3)
    if data["mean"].is_null().all():
        axes.set_xticks([])


def _draw_comparison(axes: Axes, board: pl.DataFrame, comparison: str, looks: Mapping[str, Look]) -> None:
    names, neutral = board["placement"].unique(maintain_order=True), int(comparison == RATIO)
    compared = board.filter(measure=comparison).with_columns(pl.col("low", "high").clip(*axes.get_xlim()))
    axes.set_yticks([])
    draw_lines(axes, len(names))
    if compared["mean"].count():
        axes.axvline(neutral, color="0.35", linewidth=0.7)
    else:
        say_empty(axes, "nothing to compare")
    for line, name in enumerate(names):
        draw_estimates(axes, compared.filter(placement=name).with_columns(line=line), looks[name], neutral)


def _list_means(axes: Axes, means: pl.DataFrame, cells: Any, heading: str, offset_pt: float) -> None:
    texts = [
        short_number(mean) + "*" * (0 < own < cells) + shortfall.DAGGER * bool(short)
        for mean, own, short in means.select("mean", "cells", shortfall.COLUMN).iter_rows()
    ]
    axes.annotate(
        heading, (1, 1), (3.5 + offset_pt, 4), "axes fraction", "offset points", size=7, color="0.25"
    )
    beside = axes.secondary_yaxis("right")
    beside.set_yticks(range(len(texts)), texts)
    beside.tick_params(length=0, pad=3.5 + offset_pt, labelcolor="0.25")
    beside.spines["right"].set_visible(False)

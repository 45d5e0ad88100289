"""A benchmark's figures, and its tables in the report."""

import math
from collections.abc import Iterator
from typing import Any

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis import shortfall
from dcep.analysis.benchmark import wording
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.benchmark.leaderboard import COMMON_DELAY, DELAY, DELIVERY, RATIO, leaderboard
from dcep.analysis.benchmark.leaderboard_figure import draw_leaderboard
from dcep.analysis.benchmark.tradeoff import tradeoff
from dcep.analysis.benchmark.tradeoff_figure import draw_tradeoff
from dcep.analysis.benchmark.winners import winners
from dcep.analysis.benchmark.winners_figure import draw_winners, pages
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.measures import MEASURES
from dcep.analysis.page import Table, interval, number
from dcep.analysis.results import Results
from dcep.analysis.samples import LIFETIME, Events
from dcep.analysis.spec import Benchmark

WINNERS = "Which policy wins where"

_COMPARISONS = {
    RATIO: "Overhead ratio",
    DELIVERY: "Delivery difference",
    DELAY: "Delay difference (s)",
    COMMON_DELAY: "The same, on common events",
}


class Standings:
    def __init__(self, results: Results, rules: Benchmark) -> None:
        study, self._margin = results.study, rules.margin
        fields = [
            Field.of(name, results.runs(name), results.swept(name), rules.by, study.overhead)
            for name in rules.sweeps
        ]
        self._titles = {name: study.sweeps[name].title or name for name in rules.sweeps}
        self._leaderboards = [
            (field, leaderboard(field, rules, study.reference, results.delays)) for field in fields
        ]
        self._winners = winners(fields, rules.margin)

    def add_figures(self, gallery: Gallery) -> None:
        gallery.add_pages("winners", list(pages(self._winners)), self._winners_page, WINNERS, _flat)
        for field, data in self._leaderboards:
            section = self._titles[field.sweep]
            caption = wording.of_leaderboard_figure(data, field, self._margin)
            gallery.add(f"leaderboard_{field.sweep}", draw_leaderboard(data, field), data, section, caption)
            points = tradeoff(field)
            caption = wording.of_tradeoff(points, field)
            gallery.add(f"tradeoff_{field.sweep}", draw_tradeoff(points, field), points, section, caption)

    def _winners_page(self, page: pl.DataFrame) -> tuple[Figure, str]:
        return draw_winners(page, self._titles), (
            f"{wording.of_winners(page, self._margin)} A tile gives the winner's delivery ratio; "
            "after = stand the policies with the very same means, and after ≈ those that tie, crossed if "
            "they deliver too little to win."
        )

    def tables(self) -> Iterator[Table]:
        for field, data in self._leaderboards:
            section = self._titles[field.sweep]
            rules = (
                f" {wording.of_leaderboard(data, field, self._margin)} The means' own intervals are in the "
                "CSV, uncorrected. In parentheses: from how many cells or seeds, if not from all."
            )
            for board in data.partition_by(field.board_keys) if field.board_keys else [data]:
                label = wording.board_label({key: board[key][0] for key in field.board_keys}) or "All runs"
                means = board.filter(pl.col("family").is_null())["measure"].unique(maintain_order=True)
                labels = {name: MEASURES[name].label for name in means}
                yield _table(board, labels, section, f"{label}. Means.{rules}")
                if board["family"].is_not_null().any():
                    note = " A ratio has a † if either side has." * board[shortfall.COLUMN].any()
                    caption = f"{label}. Against {board['reference'][0]}.{note}"
                    yield _table(board, _COMPARISONS, section, caption)
                rules = ""  # said once for a sweep


def _flat(data: pl.DataFrame) -> pl.DataFrame:
    """A name may have spaces, which else separate a list's items in a CSV file."""
    return data.with_columns(pl.col("winners", "tied", shortfall.COLUMN).list.join("; "))


def _table(board: pl.DataFrame, labels: dict[str, str], section: str, caption: str) -> Table:
    most = board.select(pl.col("cells", "seeds").max()).row(0, named=True)
    rows = []
    for own in board.partition_by("placement"):
        cells = {row["measure"]: _cell(row, most) for row in own.iter_rows(named=True)}
        rows.append([own["rank"][0], own["placement"][0], *(cells.get(name, "reference") for name in labels)])
    return Table(section, caption, ["Rank", "Placement", *labels.values()], rows)


def _cell(row: dict[str, Any], most: dict[str, int]) -> str:
    """On several lines, so that the table fits the page."""
    lacking = ", ".join(
        f"{row[unit]}/{count} {unit}" for unit, count in most.items() if 0 < row[unit] < count
    )
    bounds = interval(row["low"], row["high"]) if row["family"] else ""
    mean = "≥ " * (row["measure"] == LIFETIME and row["high"] == math.inf) + number(row["mean"])
    mean += shortfall.DAGGER * bool(row[shortfall.COLUMN])
    few = row["events"] and Events(row["events"], row["expected"]).remark().strip()
    return "\n".join(filter(None, [mean, bounds, lacking and f"({lacking})", few]))

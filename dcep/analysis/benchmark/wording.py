"""A benchmark's labels and captions, which state its rules."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark.contests import Field
from dcep.analysis.drawing.labels import key_label, value_label
from dcep.analysis.page import number


def short_number(value: float | None) -> str:
    for unit, size in ("G", 1e9), ("M", 1e6), ("k", 1e3):
        if value is not None and abs(value) >= size:
            return number(value / size) + unit
    return number(value)


def board_label(keys: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key_label(key)}: {value_label(value, width=200)}"
        for key, value in keys.items()
        if value is not None
    )


def _rule(margin: float) -> str:
    return (
        f"the least overhead among the policies whose mean delivery ratio is above 0, within {margin:g} of "
        f"the best and at least {100 * shortfall.ENOUGH:g} % of it"
    )


def _marks(data: pl.DataFrame, sign: str, consequence: str) -> str:
    said = f" {sign} a policy that {shortfall.rule('the best in some cell')}; {consequence}."
    return said * data[shortfall.COLUMN].any()


def _combining(field: Field) -> str:
    if not field.cell_keys:
        return ""
    return (
        f" Cells differ in {' and '.join(field.cell_keys)}, and runs that share a seed are one "
        "sample. Overhead and bytes on the air are geometric means over the cells, so that the heaviest does "
        "not dominate; the other means are arithmetic."
    )


def _family(data: pl.DataFrame) -> str:
    family = data["family"].drop_nulls()
    if family.is_empty():
        return "There is one policy, so nothing is compared."
    if data.drop_nulls(["family", "low"]).is_empty():
        return "There are too few seeds for intervals, so no difference is tested."
    return (
        "Comparisons are paired by cell and seed, with simultaneous 95 % intervals: Bonferroni over the "
        f"family of this sweep's {family[0]} comparisons (overhead, delivery and two of delay, for each "
        "policy against the reference)."
    )


def of_leaderboard(data: pl.DataFrame, field: Field, margin: float) -> str:
    return (
        f"Ranked by the means, whether or not they differ significantly: first {_rule(margin)}, and so on "
        "among the rest. Oracles, and policies that delivered nothing or lack some runs, have no rank."
        f"{_marks(data, '† marks the costs of', 'it ranks after all others, and never first')}"
        f"{_combining(field)} {_family(data)}"
    )


def of_leaderboard_figure(data: pl.DataFrame, field: Field, margin: float) -> str:
    return (
        f"{of_leaderboard(data, field, margin)} An interval may run off the edge, and its marker is "
        "solid if the difference is significant, and crossed if either side has a †. Common "
        "events are those that both delivered. Beside each panel are the policies' own means; * marks one "
        "from only some cells, as the others had no run, no overhead or no delay."
    )


def of_tradeoff(data: pl.DataFrame, field: Field) -> str:
    cells, every = data["overhead_cells"], field.runs.n_unique(field.cell_keys) if field.cell_keys else 1
    partial = data.filter(cells > 0, cells < every)["placement"].unique(maintain_order=True)
    return (
        "Means over seeds; a line joins the points of one policy, and what delivered nothing is not drawn. "
        "A point is non-dominated if no other is as "
        "good in overhead, delivery and delay and better in one, by the means alone. Oracles, and policies "
        "that delivered nothing or lack some runs, take no part in that. Delay is of the events that each "
        f"delivered, so losing slow events looks fast."
        f"{_marks(data, 'A cross marks', 'it takes no part either')}{_combining(field)}"
    ) + (f" Overhead is of only some cells for {', '.join(partial)}." if len(partial) else "")


def of_winners(data: pl.DataFrame, margin: float) -> str:
    families = " or ".join(map(str, data["family"].drop_nulls().unique().sort()))
    return (
        f"The winner has {_rule(margin)}. Oracles and policies that lack some runs take no part, and "
        "nobody wins where none of the others delivers."
    ) + (
        f" A win is significant if every rival delivers no more than {margin:g} above the winner, surely or "
        "in every seed, and "
        f"surely has more overhead or delivers over {margin:g} less than some policy; the other rivals tie. "
        "That is judged by simultaneous 95 % paired intervals: Bonferroni over a family for each cell, of "
        f"{families} comparisons (overhead and delivery, for every pair of policies)."
        f" The {margin:g} narrows to {100 * (1 - shortfall.ENOUGH):.0f} % of the best delivery "
        "where that is less."
        if families
        else " No win is tested, for want of rivals or seeds."
    )

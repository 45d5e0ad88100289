"""The heat map of winners. Costs are judged by the benchmark's rule, and other measures by their means."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark.contests import Candidate, complete, rule, underdelivering
from dcep.analysis.benchmark.winners import Win, win_among
from dcep.analysis.drawing.chart import Chart, grouped
from dcep.analysis.measures import AIR, DELIVERY, plugged_in
from dcep.analysis.names import policy_name
from dcep.analysis.plots.estimates import chart
from dcep.analysis.plots.layout import Layout, count
from dcep.analysis.samples import by_seed, domain_in, mean_of
from dcep.analysis.spec import MARGIN
from dcep.errors import InputError

_LISTS = ("winners", "tied", shortfall.COLUMN)
_SCHEMA: dict[str, Any] = {
    "outcome": pl.String,
    **dict.fromkeys(_LISTS, pl.List(pl.String)),
    **dict.fromkeys(("mean", DELIVERY, AIR), pl.Float64),
    **dict.fromkeys(("seeds", "family"), pl.Int64),
}


def winners(layout: Layout) -> Chart:
    plot, (name,), known = layout.plot, layout.plot.y, layout.source.measures
    rules, more = layout.source.study.benchmark, layout.more_is_better(name)
    if name in plugged_in(known) and not known[name].cost:
        raise InputError(f"y: {name} is no cost, so nothing says whether more of it wins, or less")
    if (count(layout.runs, plot.hue) < 2 and not rules) or "expected" not in layout.runs:
        raise InputError(
            "hue: the kind winners needs a key with several values that compete, such as placement"
        )
    margin, as_cost = rules.margin if rules else MARGIN, known[name].cost and not more
    cells, rows = [key for key in layout.keys if key not in plot.hue], []
    for cell, runs in grouped(layout.runs, cells).items():
        rivals = [
            Candidate(policy_name(dict(zip(plot.hue, level, strict=True))), own, plot.over, name)
            for level, own in grouped(runs, plot.hue).items()
        ]
        if as_cost:
            win = win_among([each for each in rivals if each.overhead], margin)
        else:
            win = _by_means(rivals, layout)
        rows.append(dict(zip(cells, cell, strict=True)) | _tile(win, rivals, layout))
    data = pl.DataFrame(rows, {key: layout.runs.schema[key] for key in cells} | _SCHEMA)
    data = data.select(pl.lit(layout.label(name)).alias("measure"), pl.lit(name).alias("metric"), pl.all())
    title = f"{layout.label(name)}: the {'highest' if more else 'lowest'}"
    among = rule(margin) if as_cost else f"at least {100 * shortfall.ENOUGH:g} % of the best"
    mean = "geometric mean of those keys' cells" if as_cost and plot.over else "mean"
    said = (
        f"{title} {mean} wins, among those whose mean delivery ratio is {among}. Oracles, and policies that "
        f"lack some runs, take no part. {_about_tests(data)}"
    )
    scales = {layout.label(name): layout.scale(name)._replace(label=f"{title} wins")}
    csv = data.with_columns(pl.col(_LISTS).list.join("; "))  # a name may have spaces
    return chart(layout, data, said, mark="tile", scales=scales, csv=csv)


def _tile(win: Win, rivals: Sequence[Candidate], layout: Layout) -> dict[str, Any]:
    short = underdelivering(rivals)
    lists = zip(_LISTS, (win.best, win.tied, [each for each in rivals if each in short]), strict=True)
    row: dict[str, Any] = {key: [each.name for each in own] for key, own in lists}
    for winner in win.best[:1]:
        row["mean"], _, _, row["seeds"] = mean_of(winner.runs, layout.plot.y[0], layout.source.measures)
        row |= {name: mean_of(winner.runs, name).value for name in (DELIVERY, AIR) if name in winner.runs}
    return row | {"outcome": win.outcome, "family": win.family if win.tested else None}


def _about_tests(data: pl.DataFrame) -> str:
    if not (families := " or ".join(map(str, data["family"].drop_nulls().unique().sort()))):
        return "No win is tested, for want of rivals or seeds."
    return (
        "A tile is pale unless the winner surely beats every rival, and ≈ says who ties. That is judged by "
        f"95 % paired intervals, with Bonferroni's correction for each tile's {families} comparisons."
    )


def _by_means(candidates: Sequence[Candidate], layout: Layout) -> Win:
    (name,), known = layout.plot.y, layout.source.measures
    sign, short = 1 if layout.more_is_better(name) else -1, underdelivering(candidates)
    found = {each: mean_of(each.runs, name, known) for each in complete(candidates)}
    scores = {each: sign * own.value for each, own in found.items() if own.value is not None}
    if not (rivals := [each for each in scores if each not in short]):
        return Win("nobody")
    winner, family = max(rivals, key=scores.__getitem__), len(scores) * (len(scores) - 1) // 2
    best = [each for each in rivals if scores[each] == scores[winner]]
    if len(scores) == 1 or found[winner].seeds == 1:
        return Win("unopposed" if len(scores) == 1 else "untested", best)

    def beaten(rival: Candidate) -> bool:
        sides = [winner.runs, rival.runs][::sign]
        first, second = (by_seed(runs, name) for runs in sides)
        return (statistics.difference(first, second, family, domain_in(sides, name, known)).low or 0) > 0

    tied = [each for each in scores if each not in best and not beaten(each)]
    return Win("tie" if tied or best[1:] else "significant", best, tied=tied, family=family)

"""The heat map of winners. Costs are judged by the benchmark's rule, and other measures by their means."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.benchmark.charts import ABOUT_TILES, flat
from dcep.analysis.benchmark.contests import Candidate, complete, underdelivering
from dcep.analysis.benchmark.winners import outcome
from dcep.analysis.drawing.chart import Chart, grouped
from dcep.analysis.measures import plugged_in
from dcep.analysis.names import policy_name
from dcep.analysis.plots.estimates import DELIVERY, chart
from dcep.analysis.plots.layout import Layout, count
from dcep.analysis.samples import by_seed, domain_in, mean_of
from dcep.analysis.spec import MARGIN
from dcep.errors import InputError

_LISTS = ("winners", "tied", shortfall.COLUMN)
_SCHEMA: dict[str, Any] = {
    "outcome": pl.String,
    **dict.fromkeys(_LISTS, pl.List(pl.String)),
    **dict.fromkeys(("mean", DELIVERY), pl.Float64),
    **dict.fromkeys(("seeds", "family"), pl.Int64),
}


def winners(layout: Layout) -> Chart:
    plot, (name,), known = layout.plot, layout.plot.y, layout.source.measures
    if name in plugged_in(known) and not known[name].cost:
        raise InputError(f"y: {name} is no cost, so nothing says whether more of it wins, or less")
    if count(layout.runs, plot.hue) < 2 or "expected" not in layout.runs:
        raise InputError(
            "hue: the kind winners needs a key with several values that compete, such as placement"
        )
    rules = layout.source.study.benchmark
    margin, more = rules.margin if rules else MARGIN, layout.more_is_better(name)
    as_cost = known[name].cost and not more
    cells, rows = [key for key in layout.keys if key not in plot.hue], []
    for cell, runs in grouped(layout.runs, cells).items():
        rivals = [
            Candidate(policy_name(dict(zip(plot.hue, level, strict=True))), own, plot.over, name)
            for level, own in grouped(runs, plot.hue).items()
        ]
        if as_cost:
            found = outcome([each for each in rivals if each.overhead], margin)
        else:
            found = _by_means(rivals, layout, name)
        rows.append(dict(zip(cells, cell, strict=True)) | {"mean": found.get("overhead")} | found)
    data = pl.DataFrame(rows, {key: layout.runs.schema[key] for key in cells} | _SCHEMA)
    data = data.select(pl.lit(layout.label(name)).alias("measure"), pl.lit(name).alias("metric"), pl.all())
    among = (
        f"within {margin:g} of the best" if as_cost else f"at least {100 * shortfall.ENOUGH:g} % of the best"
    )
    title = f"{layout.label(name)}: the {'highest' if more else 'lowest'}"
    said = (
        f"{title} mean wins, among those whose delivery ratio is {among}. Oracles take no part. "
        f"{ABOUT_TILES} That is judged by 95 % paired intervals, with Bonferroni's correction in each tile."
    )
    scales = {layout.label(name): layout.scale(name)._replace(label=f"{title} wins")}
    return chart(layout, data, said, mark="tile", scales=scales, csv=flat(data))


def _by_means(candidates: Sequence[Candidate], layout: Layout, name: str) -> dict[str, Any]:
    known, sign = layout.source.measures, 1 if layout.more_is_better(name) else -1
    short = underdelivering(candidates)
    found = {each: mean_of(each.runs, name, known) for each in complete(candidates)}
    scores = {each: sign * own.value for each, own in found.items() if own.value is not None}
    row = {"winners": [], "tied": [], shortfall.COLUMN: [each.name for each in candidates if each in short]}
    if not (rivals := [each for each in scores if each not in short]):
        return row | {"outcome": "nobody"}
    winner, family = max(rivals, key=scores.__getitem__), len(scores) * (len(scores) - 1) // 2
    best = [each for each in rivals if scores[each] == scores[winner]]

    def beaten(rival: Candidate) -> bool:
        sides = [winner.runs, rival.runs][::sign]
        first, second = (by_seed(runs, name) for runs in sides)
        return (statistics.difference(first, second, family, domain_in(sides, name, known)).low or 0) > 0

    value, _, _, seeds = found[winner]
    won = {**row, "winners": [each.name for each in best], "mean": value, "seeds": seeds}
    won[DELIVERY] = winner.mean_delivery
    if len(scores) == 1 or seeds == 1:
        return won | {"outcome": "unopposed" if len(scores) == 1 else "untested"}
    tied = [each.name for each in scores if each not in best and not beaten(each)]
    return won | {"outcome": "tie" if tied or best[1:] else "significant", "tied": tied, "family": family}

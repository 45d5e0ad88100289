"""The figures that a study arranges itself: a row for each measure, and a column for each of some values."""

import polars as pl

from dcep.analysis import shortfall, statistics, summaries
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.panels import Scale, about_marks, draw_panels
from dcep.analysis.measures import COSTS, MEASURES
from dcep.analysis.oracles import marked, oracles_in
from dcep.analysis.results import Results, select
from dcep.analysis.samples import by_seed, domain_in, events_of, mean_of
from dcep.analysis.spec import Arrangement


def add_arranged(gallery: Gallery, results: Results, sweep: str) -> bool:
    """False if it has none, or overrides have left one without runs or with keys that it would average."""
    runs, swept, own = results.runs(sweep), results.swept(sweep), results.study.sweeps[sweep]
    tables = {name: _table(runs, swept, figure) for name, figure in own.figures.items()}
    for name, data in tables.items():
        if data is None:
            continue
        figure, data = own.figures[name], marked(data, results.oracles)
        scales = {
            label: Scale(neutral=1)
            if figure.against
            else Scale(upper=MEASURES[measure].upper, log=measure in figure.logarithmic)
            for measure, label in figure.measures.items()
        }
        logarithmic = pl.col("measure").is_in([figure.measures[measure] for measure in figure.logarithmic])
        drawn = data.with_columns(
            pl.when(~logarithmic | (pl.col("mean") > 0)).then(pl.col("mean", "low", "high"))
        )
        how = "Ratios of means, with 95 % paired intervals." if figure.against else summaries.INTERVALS
        caption = f"{figure.caption} {how} What is missing was null, or 0 on a logarithmic axis."
        if "placement" in figure.against and (oracles := oracles_in(select(runs, figure.against))):
            caption += f" The ratios are to an oracle: {', '.join(oracles)}."
        gallery.add(
            name,
            draw_panels(drawn, figure.x, list(figure.columns), scales, figure.series),
            data,
            own.title or sweep,
            caption + about_marks(data),
        )
    return bool(tables) and all(data is not None for data in tables.values())


def _table(runs: pl.DataFrame, swept: list[str], figure: Arrangement) -> pl.DataFrame | None:
    ((key, values),) = figure.columns.items()
    keys = list(dict.fromkeys([key, figure.x, figure.series]))
    if not {*keys, *figure.where, *figure.over}.issuperset(swept):
        return None
    rows, delivered, short = [], [], []
    for value in values:
        column = select(runs, figure.where | {key: value})
        base = select(column, figure.against)
        groups = column.partition_by(keys, maintain_order=True, as_dict=True)
        ratios = [mean_of(group, "delivery_ratio").value for group in groups.values()]
        best = max(filter(None, ratios), default=0)
        base_short = bool(figure.against) and shortfall.falls_short(
            mean_of(base, "delivery_ratio").value, best
        )
        for (cell, group), ratio in zip(groups.items(), ratios, strict=True):
            for measure, label in figure.measures.items():
                if figure.against:
                    estimate = statistics.ratio(
                        by_seed(group, measure),
                        by_seed(base, measure),
                        domain=domain_in([group, base], measure),
                    )
                else:
                    estimate = mean_of(group, measure)
                events = [events_of(own, measure) for own in ([group, base] if figure.against else [group])]
                rows.append(summaries.row((label, *cell), estimate, min(filter(None, events), default=None)))
                delivered.append(ratio if measure in COSTS else None)
                short.append((base_short or shortfall.falls_short(ratio, best)) if measure in COSTS else None)
    if not rows:
        return None
    return summaries.frame(rows, runs, keys).with_columns(
        pl.Series("delivery_ratio", delivered, pl.Float64), pl.Series(shortfall.COLUMN, short, pl.Boolean)
    )

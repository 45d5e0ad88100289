"""The kinds that show estimates over seeds: lines, bars, ratios, tradeoffs and the parts of a total."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from dcep.analysis import shortfall, statistics
from dcep.analysis.drawing.chart import Chart, Level, Scale, front_line, grouped, on_front
from dcep.analysis.drawing.looks import Look, part_look
from dcep.analysis.measures import DELIVERY, PARTS
from dcep.analysis.names import keys_label, without_unit
from dcep.analysis.oracles import MARK, oracle_runs
from dcep.analysis.plots.layout import Layout, chosen
from dcep.analysis.samples import Events, by_seed, domain_in, events_of, mean_of
from dcep.analysis.statistics import Estimate
from dcep.analysis.summaries import ESTIMATE, EVENTS, INTERVALS
from dcep.errors import InputError

FEW = "few events"

_CROSSED = f" A crossed cost is no saving: it {shortfall.rule('the best in its panel')}."


def table(layout: Layout, rows: Sequence[Sequence[Any]], columns: dict[str, Any]) -> pl.DataFrame:
    """Each row has a measure's name, the keys that are drawn, and these columns. Oracles are marked."""
    keys = {key: layout.runs.schema[key] for key in layout.keys}
    data = pl.DataFrame(rows, {"metric": pl.String, **keys, **columns}, orient="row")
    labels = {name: layout.label(name) for name in set(data["metric"])}
    return with_oracles(layout, data.select(pl.col("metric").replace(labels).alias("measure"), pl.all()))


def with_oracles(layout: Layout, data: pl.DataFrame) -> pl.DataFrame:
    oracles = oracle_runs(layout.runs)
    return data.with_columns(
        pl.col(key).replace({name: name + MARK for name in oracles[key]})
        for key in layout.policy_keys
        if key in data
    )


def chart(layout: Layout, data: pl.DataFrame, said: str, **changes: Any) -> Chart:
    """With the layout's keys in their places, and a caption that ends in what is `said` of the method."""
    plot = layout.plot
    usual: dict[str, Any] = {
        "mark": "bar" if plot.kind == "bar" else "point",
        "scales": {layout.label(name): layout.scale(name) for name in plot.y},
        "x": layout.x,
    }
    changes["labels"] = {"hollow": FEW, **layout.labels, **changes.get("labels", {}), **plot.labels}
    caption = " ".join(filter(None, [plot.caption, *layout.notes, said]))
    return Chart(data=data, hue=plot.hue, row=plot.row, col=plot.col, caption=caption, **usual | changes)


def deliveries(layout: Layout, runs: pl.DataFrame) -> dict[Level, tuple[float | None, bool]]:
    """Of each point, and whether that falls short in its panel."""
    found, count = {}, len(set(layout.panels))
    for panel, own in grouped(runs, layout.keys[:count]).items():
        points = grouped(own, layout.keys[count:])
        ratios = [_delivery(point) for point in points.values()]
        for level, *both in zip(points, ratios, shortfall.among(ratios), strict=True):
            found[*panel, *level] = both[0], bool(both[1])
    return found


def _delivery(runs: pl.DataFrame) -> float | None:
    values = list(by_seed(runs, DELIVERY).values()) if DELIVERY in runs else []
    return statistics.pooled(values) if values else None


def _events(groups: Sequence[pl.DataFrame], name: str) -> Events | None:
    """Of the side with the fewest. The ns-3 validation's delays are of packets."""
    return min(filter(None, (events_of(own, name) for own in groups if "expected" in own)), default=None)


def _estimates(layout: Layout, names: Sequence[str]) -> pl.DataFrame:
    """A row per measure and point: its mean, or its ratio to the baseline."""
    known, delivered, rows = layout.source.measures, deliveries(layout, layout.runs), []
    points = list(_against(layout) if layout.plot.against else _alone(layout))
    for name in names:
        for level, sides, levels in points:
            estimate, events = _estimate(sides, name, layout), _events(sides, name)
            short = any(delivered[own][1] for own in levels)
            cost = (delivered[level][0], short) if known[name].cost else (None, None)
            evidence = *(events or (None, None)), bool(events and events.few) and estimate.value is not None
            rows.append((name, *level, *estimate, *cost, *evidence))
    marks = {DELIVERY: pl.Float64, shortfall.COLUMN: pl.Boolean}
    evidence_columns = {name + "_" * (name in layout.keys): dtype for name, dtype in EVENTS.items()}
    return table(layout, rows, ESTIMATE | marks | evidence_columns | {"hollow": pl.Boolean})


_Point = tuple[Level, list[pl.DataFrame], list[Level]]  # with the runs and the level of each side


def _alone(layout: Layout) -> Iterator[_Point]:
    for level, runs in grouped(layout.runs, layout.keys).items():
        yield level, [runs], [level]


def _against(layout: Layout) -> Iterator[_Point]:
    """A point's baseline agrees with it in every key that `against` does not set."""
    plot, runs, keys = layout.plot, layout.runs, layout.keys
    settings = [key for key in keys if key.partition(".")[0] in plot.against and runs[key].has_nulls()]
    shared = [key for key in keys if key not in (*plot.against, *settings)]
    paired = [key for key in (*plot.over, "seed") if key not in plot.against]
    base = chosen(runs, plot.against)
    if base.n_unique([*shared, *paired]) < base.height:
        varied = next(key for key in (*plot.against, *settings, *plot.over) if base[key].n_unique() > 1)
        raise InputError(f"against: the baseline has several values of {varied}; give it one")
    others = runs.join(base, on=["run_id", "seed"], how="anti", maintain_order="left")
    if others.is_empty():
        raise InputError(f"against: all these runs are the baseline ({keys_label(plot.against)})")
    bases = grouped(base, shared)
    for level, own in grouped(others, keys).items():
        other = bases.get(tuple(own[key][0] for key in shared), base.clear())
        sides = [a.join(b, on=paired, how="semi", nulls_equal=True) for a, b in ((own, other), (other, own))]
        yield level, sides, [level, *other.select(keys).head(1).rows()]


def _estimate(sides: Sequence[pl.DataFrame], name: str, layout: Layout) -> Estimate:
    known = layout.source.measures
    if len(sides) == 1:
        return mean_of(sides[0], name, known)
    first, second = (by_seed(runs, name) for runs in sides)
    return statistics.ratio(first, second, domain=domain_in(sides, name, known))


def _method(layout: Layout, names: Sequence[str]) -> str:
    pooled = any(layout.source.measures[name].percent for name in names)
    said = INTERVALS if layout.runs["seed"].n_unique() > 1 else "There is one seed, and so no interval."
    return said + " A percentile is of the events of all seeds together." * pooled


def _about_marks(data: pl.DataFrame) -> str:
    return (
        _CROSSED * data[shortfall.COLUMN].any()
        + " A hollow delay rests on under half of the events, or under 20." * data["hollow"].any()
        + " An interval with an arrow has no end." * bool((data["high"] == math.inf).any())
        + " What is missing had too little to measure." * data["mean"].has_nulls()
    )


def estimates(layout: Layout) -> Chart:
    plot, data = layout.plot, _estimates(layout, layout.plot.y)
    if not plot.against:
        return chart(layout, data, _method(layout, plot.y) + _about_marks(data))
    base = chosen(layout.runs, plot.against)
    name = keys_label({key: base[key][0] for key in plot.against}, plot.labels)
    name += MARK * (oracle_runs(base).height == base.height)
    scales = {
        scale.label: Scale(
            scale.label if measure in plot.labels else f"{without_unit(scale.label)[0]}, relative",
            log=scale.log,
            neutral=1,
        )
        for measure in plot.y
        for scale in [layout.scale(measure)]
    }
    said = f"Ratios to {name} on the same seeds, with 95 % paired intervals."
    said += " Each side's delay is of the events that it delivered." * any("delay" in y for y in plot.y)
    return chart(layout, data, said + _about_marks(data), scales=scales, labels={"neutral": name})


def tradeoff(layout: Layout) -> Chart:
    """A line joins the points that no other beats in both measures, if less of both is better."""
    plot, name = layout.plot, str(layout.plot.x)
    across = _estimates(layout, [name])
    marks = pl.col(shortfall.COLUMN, "hollow")
    beside = across.select(pl.col("mean", "low", "high").name.prefix("x_"), marks.name.prefix("_"))
    data = _estimates(layout, plot.y).with_columns(*pl.concat([beside] * len(plot.y)), x_metric=pl.lit(name))
    data = data.with_columns(
        pl.col(mark).fill_null(False) | pl.col(f"_{mark}").fill_null(False)
        for mark in (shortfall.COLUMN, "hollow")
    ).drop(f"_{shortfall.COLUMN}", "_hollow")
    said, guides = _method(layout, [*plot.y, name]) + _about_marks(data), None
    if not any(map(layout.more_is_better, (name, *plot.y))):
        competes = ~pl.any_horizontal(
            shortfall.COLUMN, *(pl.col(key).str.ends_with(MARK) for key in layout.policy_keys if key in data)
        ).fill_null(False)
        data = data.with_columns(
            on_front=on_front(pl.col("x_mean"), pl.col("mean"), competes, ["measure", *layout.panels])
        )
        guides = front_line(data, layout.panels)
        said += " A grey line joins the points that no other beats in both; oracles take no part in that."
    return chart(layout, data, said, mark="scatter", x=["x_mean"], x_scale=layout.scale(name), guides=guides)


def traffic(layout: Layout) -> Chart:
    """Parts that are 0 in every run are left out."""
    total, runs = layout.plot.y[0], layout.runs
    if total not in PARTS:
        raise InputError(f"y: the kind traffic shows the parts of one of {', '.join(PARTS)}; found {total}")
    parts = [name for name in PARTS[total] if name in runs and runs[name].sum()]
    names = {name: layout.plot.labels.get(name) or _part_name(layout.label(name)) for name in parts}
    data = _estimates(layout, [total, *parts])
    data = data.with_columns(
        measure=pl.lit(layout.label(total)), part=pl.col("metric").replace_strict(names, default=None)
    )
    looks = {names[name]: part_look(PARTS[total].index(name)) for name in parts}
    said = f"The parts of a bar add up to its total. {_method(layout, [])}"
    said += " A resent copy counts on each of its hops, and not with its kind." * total.endswith("_messages")
    said += " Each kind includes its resent copies." * total.endswith("_bytes")
    return stacked(layout, data, said + _about_marks(data), looks)


def stacked(layout: Layout, data: pl.DataFrame, said: str, looks: Mapping[str, Look]) -> Chart:
    x = list(dict.fromkeys([*layout.x, *layout.plot.hue]))
    return chart(layout, data, said, mark="stack", x=x, looks=looks, flipped=True)


def _part_name(label: str) -> str:
    """The axis has the unit."""
    return without_unit(label)[0].removesuffix(" bytes").removeprefix("Energy, ").capitalize()

"""A comparison as JSON, as a table and as a page."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.comparison import COMMON_DELAY, Comparison, Result
from dcep.analysis.names import key_label, keys_label
from dcep.analysis.statistics import AtLeast
from dcep.analysis.tables import cell, printable, with_interval
from dcep.analysis.wording import counted
from dcep.core.files import write_text
from dcep.errors import InputError

MAX_FIGURE_CASES = 18
MAX_FIGURE_METRICS = 6  # as many as are compared by default
MAX_FIGURES = 8  # of each kind
MAX_PAGE_ROWS = 2000

_TITLE = "A comparison of dcep archives"
_POINTS: dict[str, Any] = {
    **dict.fromkeys(("page", "part"), pl.Int64),
    **dict.fromkeys(("measure", "case", "side"), pl.String),
    **dict.fromkeys(("mean", "low", "high"), pl.Float64),
    shortfall.COLUMN: pl.Boolean,
}


def _numbers(result: Result) -> dict[str, Any]:
    return {
        "metric": result.metric,
        "a": result.a,
        "b": result.b,
        **dict(zip(("difference", "low", "high", "seeds"), result.difference, strict=True)),
        **dict(zip(("ratio", "ratio_low", "ratio_high"), result.ratio[:3], strict=True)),
        **{f"{side}_events": own and own.notified for side, own in zip("ab", result.events, strict=True)},
    }


def _finite(numbers: dict[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, so an interval without an end has null."""
    return {key: None if value in (-math.inf, math.inf) else value for key, value in numbers.items()}


def as_plain(comparison: Comparison) -> dict[str, Any]:
    sides = {
        part: {key: dict(zip("ab", values, strict=True)) for key, values in getattr(comparison, part).items()}
        for part in ("config", "code")
    }
    results = [
        {
            "case": each.case,
            **_finite(_numbers(each)),
            "unlike": each.unlike,
            shortfall.COLUMN: each.underdelivers,
        }
        for each in comparison.results
    ]
    return vars(comparison) | sides | {"results": results}


def as_frame(comparison: Comparison, rounded: bool) -> pl.DataFrame:
    """A row per case and metric. If it is rounded, an interval shares its estimate's cell."""
    unlike = any(result.unlike for result in comparison.results)
    marks = any(_marks(result, side) for result in comparison.results for side in (0, 1))
    rows = [
        result.case
        | (_cells(result, marks) if rounded else _numbers(result))
        | ({"unlike": ", ".join(result.unlike)} if unlike or not rounded else {})
        | ({} if rounded else {shortfall.COLUMN: " ".join(result.underdelivers)})
        for result in comparison.results
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _marks(result: Result, side: int) -> str:
    few = own.remark() if (own := result.events[side]) else ""
    more = " or more" * isinstance((result.a, result.b)[side], AtLeast)
    return more + few + shortfall.DAGGER * ("ab"[side] in result.underdelivers)


def _cells(result: Result, marks: bool) -> dict[str, Any]:
    """Without `marks` the means stay numbers, which line up."""
    return {
        "metric": result.metric,
        "A": cell(result.a) + _marks(result, 0) if marks else result.a,
        "B": cell(result.b) + _marks(result, 1) if marks else result.b,
        "B − A [95 %]": with_interval(*result.difference[:3]),
        "B / A [95 %]": with_interval(*result.ratio[:3]),
        "seeds": result.difference.seeds,
    }


def outcome(comparison: Comparison) -> str:
    pairs = counted(comparison.pairs, "pair") + " of runs"
    if comparison.query_id is not None:
        pairs = f"Query {comparison.query_id} in {pairs}"
    if comparison.equal_pairs == comparison.pairs:
        return f"{pairs}, all equal in every metric that both archives have."
    return f"{pairs}, of which {comparison.pairs - comparison.equal_pairs:,} differ in some metric."


def heading(comparison: Comparison) -> str:
    lines = [f"A: {comparison.a}", f"B: {comparison.b}", outcome(comparison)]
    for part, differences in ("Config", comparison.config), ("Code", comparison.code):
        lines.append(f"{part}:" if differences else f"{part}: the same")
        lines += (f"  {key}: {a} → {b}" for key, (a, b) in differences.items())
    return "\n".join(map(printable, lines)) + "\n"


def check_replaceable(path: Path) -> None:
    if path.exists() and not (path.is_file() and f"<title>{_TITLE}</title>".encode() in _beginning(path)):
        raise InputError(
            f"{path}: exists, and only an earlier comparison is ever replaced; choose another --out"
        )


def _beginning(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1000)


def write_report(comparison: Comparison, path: Path) -> None:
    from dcep.analysis.page import Table, render

    table = as_frame(comparison, rounded=True)
    rows = [[cell(value) for value in row] for row in table.head(MAX_PAGE_ROWS).iter_rows()]
    caption = (
        "Means over the seeds on which both runs have a value, and over nothing else. Intervals are paired, "
        "and not corrected for multiple comparisons. Each side's delay is over the events that it delivered"
    ) + (f"; {COMMON_DELAY} is over those that both did." if COMMON_DELAY in table["metric"] else ".")
    if len(rows) < table.height:
        caption += f" These are the first {len(rows):,} of {table.height:,} rows."
    figures, undrawn = _figures(comparison)
    page = render(
        "comparison.html",
        title=_TITLE,
        comparison=comparison,
        outcome=outcome(comparison),
        differences=[
            Table(part, "", [part, "A", "B"], [(key, *sides) for key, sides in own.items()], wraps=True)
            for part, own in (("Config", comparison.config), ("Code", comparison.code))
        ],
        figures=figures,
        undrawn=undrawn,
        results=Table("Paired differences", caption, table.columns, rows),
    )
    write_text(path, page)


def _figures(comparison: Comparison) -> tuple[list[dict[str, Any]], bool]:
    """And whether some results did not fit in them."""
    from dcep.analysis.drawing.chart import NOT_SIGNIFICANT, Chart, Scale, not_significant
    from dcep.analysis.drawing.grid import draw

    usual, rows = _usual(comparison.results), []
    metrics = list(dict.fromkeys(result.metric for result in comparison.results))
    drawn = comparison.results[: len(metrics) * MAX_FIGURE_CASES * (MAX_FIGURES + 1)]
    cases = [_label(result, usual) for result in drawn[:: len(metrics)]]
    cases = [f"{text} ({n + 1})" if cases.count(text) > 1 else text for n, text in enumerate(cases)]
    for index, result in enumerate(drawn):
        (case, column), metric, short = divmod(index, len(metrics)), result.metric, result.underdelivers
        title = comparison.labels.get(metric) or key_label(metric)
        place = case // MAX_FIGURE_CASES, column // MAX_FIGURE_METRICS, title, cases[case]
        rows += [
            (*place, "B − A", *result.difference[:3], bool(short)),
            (*place, "A", result.a, None, None, "a" in short),
            (*place, "B", result.b, None, None, "b" in short),
        ]
    pages = pl.DataFrame(rows, _POINTS, orient="row").partition_by("page", "part")
    kinds = (
        (["B − A"], 0, "B less A, with 95 % paired intervals."),
        (["A", "B"], None, "Each side's mean over those seeds."),
    )
    shared = ", ".join(f"{key}={value}" for key, value in usual.items())
    note = f" Unless a label says otherwise, {shared}." if usual else ""
    if any(result.underdelivers for result in comparison.results):
        note += f" A crossed cost is no saving: a side {shortfall.rule('what the other does')}."
    figures = []
    for sides, neutral, caption in kinds:
        for page in pages[:MAX_FIGURES]:
            data = page.filter(pl.col("side").is_in(sides))
            data = data if neutral is None else data.with_columns(hollow=not_significant(pl.lit(neutral)))
            scales = {title: Scale(title, log=False, neutral=neutral) for title in data["measure"]}
            chart = Chart("point", data, scales, ["case"], ["side"], flipped=True, labels=NOT_SIGNIFICANT)
            figures.append({"png": draw(chart).rendered("png", dpi=200), "caption": caption + note})
    return figures, len(pages) > MAX_FIGURES


def _usual(results: list[Result]) -> dict[str, str]:
    """Where many keys tell the cases apart, the values that most of them share are said once."""
    keys = list(results[0].case) if len(results[0].case) > 3 else []
    commonest = {key: Counter(result.case[key] for result in results).most_common(1)[0] for key in keys}
    return {key: value for key, (value, count) in commonest.items() if 2 * count > len(results)}


def _label(result: Result, usual: dict[str, str]) -> str:
    own = keys_label({key: value for key, value in result.case.items() if usual.get(key) != value})
    return (own or "As usual" if result.case else "All pairs") + " (unlike)" * bool(result.unlike)

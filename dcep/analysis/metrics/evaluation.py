"""Works out a metric run by run, and holds it to giving one number within its bounds."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import LARGEST, MEASURES, TAKEN
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.by_run import ByRun, NoSuchTable, Unmeasurable
from dcep.analysis.wording import counted
from dcep.archive.reader import MAX_LABEL, METRIC_NAME
from dcep.core.parts import fault, guarded
from dcep.errors import InputError

_ROUNDING = 1e-9  # by which a value may pass a bound, and is then taken for it
_NO_ROWS = "there are no rows to reduce. If those runs count, set `if_empty`, as to 0; if not, to None"


class Column(NamedTuple):
    name: str
    values: list[float | None]
    failures: dict[str, str]  # by run id
    nulls: Counter[str]  # those that its author may not expect, by why

    def series(self) -> pl.Series:
        return pl.Series(self.name, self.values, pl.Float64)

    def warnings(self) -> Iterator[str]:
        runs = counted(len(self.values), "run")
        for run_id, error in list(self.failures.items())[:1]:
            biased = " Means over the others may be biased." * (len(self.failures) < len(self.values))
            yield f"{error}. It fails in {len(self.failures):,} of {runs}, such as {run_id}.{biased}"
        for why, count in self.nulls.items():
            yield f"metric={self.name}: is null in {count:,} of {runs}, as {why}."


def check_name(name: str, place: str, keys: Collection[str]) -> None:
    """A metric stands beside the `keys` of runs and the other metrics, as a column of one table."""
    if not re.fullmatch(METRIC_NAME, name):
        raise InputError(f"{place}: expected a metric's name of letters, digits and '_', found {name!r}")
    if name in (*MEASURES, *TAKEN, *keys):
        raise InputError(f"{place}: dcep has a metric, key or column {name} of its own; rename yours")


def check_declarations(metric: Metric) -> None:
    def is_number(value: object) -> bool:
        return isinstance(value, int | float) and not isinstance(value, bool)

    label, lower, upper, empty = metric.label, metric.lower, metric.upper, metric.if_empty
    if not (isinstance(label, str) and label.isprintable() and len(label) <= MAX_LABEL):
        raise fault(metric, "", f"label: expected a line of text, of at most {MAX_LABEL} characters")
    if not (is_number(lower) and is_number(upper) and lower < upper):
        raise fault(metric, "", "expected `lower` and `upper` to be numbers, in that order")
    if empty is not None and not (is_number(empty) and lower <= empty <= upper and abs(empty) < LARGEST):
        raise fault(metric, "", "if_empty: expected None, or a number within the bounds")
    if not isinstance(metric.cost, bool):
        raise fault(metric, "", "cost: expected True or False")
    if not metric.table and type(metric).rows is Metric.rows:
        raise fault(metric, "", 'expected a `table`, such as "messages", or a method `rows`')


def columns(metrics: Sequence[Metric], log: ByRun, run_ids: Sequence[str] | None = None) -> list[Column]:
    """A run in which a metric fails is null in it."""
    found = [Column(metric.kind, [], {}, Counter()) for metric in metrics]
    for run_id in log.run_ids if run_ids is None else run_ids:
        for metric, (_, values, failures, nulls) in zip(metrics, found, strict=True):
            values.append(None)
            try:
                values[-1] = value_in(metric, partial(log.table, run_id))
            except Unmeasurable as why:
                nulls[str(why)] += 1
            except InputError as error:
                failures[run_id] = str(error)
    return found


def value_in(metric: Metric, tables: Tables) -> float | None:
    """Of one run. Raises Unmeasurable, or an InputError that names the metric's file and line."""
    rows, value = _query(metric, tables)
    try:
        with guarded(metric, pl.exceptions.PolarsError):
            # A sum of floats depends on how its rows are cut up, which this engine leaves to the query.
            answer = rows.select(value.alias("value"), pl.len()).collect(engine="in-memory")
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise _lazy_fault(metric, rows, error) from error
    values = answer["value"]
    if len(values) > 1:
        reduce = "reduce them, as with .sum() or .mean()"
        raise fault(metric, "value", f"expected one number for a run, found {len(values):,}; {reduce}")
    if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)):
        raise fault(metric, "value", f"expected a number, found {values.dtype}")
    number = values.cast(pl.Float64).first()
    number = number if isinstance(number, float) and math.isfinite(number) else None
    if not (answer["len"][0] if len(values) else rows.select(pl.len()).collect().item()):
        # A mean of no rows is plainly null. Of a count or a sum, only its author knows.
        if number is not None and not any("if_empty" in vars(each) for each in _own_classes(metric)):
            raise Unmeasurable(_NO_ROWS)
        return metric.if_empty
    return None if number is None else _bounded(metric, number)


def _own_classes(metric: Metric) -> tuple[type, ...]:
    return type(metric).__mro__[: type(metric).__mro__.index(Metric)]


def _query(metric: Metric, tables: Tables) -> tuple[pl.LazyFrame, pl.Expr]:
    try:
        with guarded(metric, Unmeasurable, NoSuchTable):
            rows: Any = metric.rows(tables)
            value: Any = metric.value()
    except NoSuchTable as error:
        raise fault(metric, "rows", str(error)) from error
    except pl.exceptions.PanicException as error:
        raise fault(metric, "rows", _said(error)) from error
    if not isinstance(rows, pl.LazyFrame | pl.DataFrame):
        raise fault(metric, "rows", f"expected a polars frame, found {type(rows).__name__}")
    if not isinstance(value, pl.Expr):
        raise fault(metric, "value", f"expected a polars expression, found {type(value).__name__}")
    return rows.lazy(), value


def _lazy_fault(metric: Metric, rows: pl.LazyFrame, error: BaseException) -> InputError:
    """polars raises long after the line at fault has run, so the rows are tried without the value."""
    try:
        with guarded(metric, pl.exceptions.PolarsError):
            rows.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as earlier:
        return fault(metric, "rows", _said(earlier))
    return fault(metric, "value", _said(error))


def _said(error: BaseException) -> str:
    return f"raised {type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.300}"


def _bounded(metric: Metric, number: float) -> float:
    lower, upper = max(metric.measure.lower, -LARGEST / 2), min(metric.measure.upper, LARGEST / 2)
    nearest = float(min(max(number, lower), upper))
    if not math.isclose(number, nearest, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
        raise fault(metric, "value", f"expected a value from {lower:g} to {upper:g}, found {number:.10g}")
    return nearest

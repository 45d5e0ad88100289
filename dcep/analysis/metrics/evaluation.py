"""Works out a metric run by run, and holds it to giving one number within its bounds."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import polars as pl

from dcep.analysis.applications import Tables
from dcep.analysis.measures import LARGEST
from dcep.analysis.metrics.base import Metric
from dcep.analysis.metrics.by_run import ByRun, NoSuchTable, Unmeasurable
from dcep.analysis.metrics.checks import fault, guarded
from dcep.analysis.wording import counted
from dcep.errors import InputError

_ROUNDING = 1e-9  # by which a value may pass a bound, and is then taken for it
_NO_ROWS = "there are no rows to reduce. If those runs count, set `if_empty`, as to 0; if not, to None"
_LAZY_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_WHATEVER_THE_ROWS = (
    NoSuchTable | NameError | AttributeError | ImportError | pl.exceptions.ColumnNotFoundError
) | pl.exceptions.InvalidOperationError

T = TypeVar("T")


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
    query = rows.select(value.alias("value"), pl.len())
    # A sum of floats depends on how its rows are cut up, which streaming would leave to the machine.
    answer = _collected(metric, rows, lambda: query.collect(engine="in-memory"))
    values = answer["value"]
    if len(values) > 1:
        reduce = "reduce them, as with .sum() or .mean()"
        raise fault(metric, "value", f"expected one number for a run, found {len(values):,}; {reduce}")
    _check_type(metric, values.dtype)
    number = values.cast(pl.Float64).first()
    number = number if isinstance(number, float) and math.isfinite(number) else None
    if not (answer["len"][0] if len(values) else rows.select(pl.len()).collect().item()):
        # A mean of no rows is plainly null. Of a count or a sum, only its author knows.
        if number is not None and not any("if_empty" in vars(each) for each in _own_classes(metric)):
            raise Unmeasurable(_NO_ROWS)
        return metric.if_empty
    return None if number is None else _bounded(metric, number)


def check_query(metric: Metric, tables: Tables) -> None:
    """On empty tables. It raises only what no rows could mend."""
    with guarded(metric):
        metric.value()
    try:
        rows, value = _query(metric, tables)
        dtypes = _collected(metric, rows, lambda: rows.select(value.alias("value")).collect_schema().dtypes())
    except InputError as error:
        cause = error.__cause__
        if isinstance(cause, _WHATEVER_THE_ROWS | None) and "NoneType" not in str(cause):
            raise
    else:
        _check_type(metric, dtypes[0])


def _collected(metric: Metric, rows: pl.LazyFrame, collect: Callable[[], T]) -> T:
    """polars raises long after the line at fault has run, so on an error the rows are tried alone."""
    try:
        with guarded(metric, pl.exceptions.PolarsError):
            return collect()
    except _LAZY_ERRORS as error:
        try:
            with guarded(metric, pl.exceptions.PolarsError):
                rows.collect()
        except _LAZY_ERRORS as earlier:
            raise fault(metric, "rows", f"raised {_said(earlier)}") from earlier
        raise fault(metric, "value", f"raised {_said(error)}") from error


def _check_type(metric: Metric, dtype: pl.DataType) -> None:
    if not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null)):
        raise fault(metric, "value", f"expected a number, found {dtype}")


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
        raise fault(metric, "rows", f"raised {_said(error)}") from error
    if not isinstance(rows, pl.LazyFrame | pl.DataFrame):
        raise fault(metric, "rows", f"expected a polars frame, found {type(rows).__name__}")
    if not isinstance(value, pl.Expr):
        raise fault(metric, "value", f"expected a polars expression, found {type(value).__name__}")
    return rows.lazy(), value


def _said(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]:.300}"


def _bounded(metric: Metric, number: float) -> float:
    if abs(number) >= LARGEST:
        raise fault(metric, "value", f"expected a value within ±{LARGEST:g}, found {number:g}")
    lower, upper = metric.measure.lower, metric.measure.upper
    nearest = float(min(max(number, lower), upper))
    if not math.isclose(number, nearest, rel_tol=_ROUNDING, abs_tol=_ROUNDING):
        raise fault(metric, "value", f"expected a value from {lower:g} to {upper:g}, found {number:.10g}")
    return nearest

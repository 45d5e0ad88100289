"""One run in memory. Setting up a query is then all its cost, so those of empty tables are spared."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache, wraps
from typing import Concatenate, ParamSpec

import polars as pl

from dcep.analysis.applications import Tables
from dcep.archive.schema import RUN_TABLES

P = ParamSpec("P")
Sums = (
    pl.LazyFrame | pl.DataFrame
)  # by run or by query. A DataFrame is a row of nulls, which stands for no rows
_Summing = Callable[Concatenate[Tables, P], list[Sums]]


class HeldTables(ABC):
    """The `Tables` of such a run. It gives `query_metrics` too, which are worked out only on request."""

    @abstractmethod
    def __call__(self, name: str) -> pl.LazyFrame: ...

    @abstractmethod
    def rows(self, name: str) -> int: ...


@cache
def no_rows(name: str) -> pl.LazyFrame:
    return pl.LazyFrame(schema={"run_id": pl.String, **RUN_TABLES[name]})


def are_empty(tables: Tables, *names: str) -> bool:
    """As far as is known without reading."""
    return isinstance(tables, HeldTables) and not any(map(tables.rows, names))


def of_rows_in(*names: str) -> Callable[[_Summing[P]], _Summing[P]]:
    """Marks sums that have no rows unless one of these tables has."""

    def marked(sums: _Summing[P]) -> _Summing[P]:
        columns: dict[str, list[Sums]] = {}  # by the other arguments

        @wraps(sums)
        def spared(tables: Tables, /, *others: P.args, **named: P.kwargs) -> list[Sums]:
            if not are_empty(tables, *names):
                return sums(tables, *others, **named)
            if (key := repr([others, named])) not in columns:
                columns[key] = [each.lazy().collect().clear(1) for each in sums(no_rows, *others, **named)]
            return columns[key]

        return spared

    return marked

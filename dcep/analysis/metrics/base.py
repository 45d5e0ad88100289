"""A metric: a polars expression that reduces one run's rows to a number."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import ClassVar

import polars as pl

from dcep.analysis.measures import MEASURES, Measure
from dcep.core.parts import Component


class Metric(Component, group="metric"):
    """Its name is that of its file. It is only ever shown the rows of one run."""

    label: ClassVar[str] = ""  # in figures and the report; by default, from its name
    table: ClassVar[str] = ""  # whose rows it reduces, unless it has `rows` of its own
    lower: ClassVar[float] = -math.inf  # the bounds of a run's value, which no interval passes
    upper: ClassVar[float] = math.inf
    cost: ClassVar[bool] = False  # whether a run can save it by delivering less
    if_empty: ClassVar[float | None] = None  # its value in a run without rows, such as 0 for a count

    def rows(self, tables: Callable[[str], pl.LazyFrame]) -> pl.LazyFrame | pl.DataFrame:
        """`tables(name)` gives the run's rows of a logged table, or its built-in `metrics`."""
        return tables(self.table)

    @abstractmethod
    def value(self) -> pl.Expr:
        """Reduces those rows to one number, or to null if there is nothing to measure."""

    @property
    def measure(self) -> Measure:
        """All that the analysis needs to know of it, as data."""
        label = self.label or self.kind.replace("_", " ").capitalize()
        return Measure(label, {self.kind: 1}, self.lower, self.upper, self.cost)


class BuiltIn(Metric):
    """A weighted sum of the columns that the modules beside this one compute, for all runs at once."""

    table = "metrics"

    def value(self) -> pl.Expr:
        terms = [pl.col(name) * weight for name, weight in self.measure.terms.items()]
        return sum(terms[1:], terms[0])  # a null stays null

    @property
    def measure(self) -> Measure:
        return MEASURES[self.kind]


Metric.MEMBERS.update(dict.fromkeys(MEASURES, BuiltIn))


def measures_in(columns: list[str]) -> dict[str, pl.Expr]:
    """The built-in metrics that follow from these columns: an older archive has fewer."""
    return {
        name: BuiltIn.model_construct(kind=name).value()
        for name, measure in MEASURES.items()
        if all(term in columns for term in measure.terms)
    }

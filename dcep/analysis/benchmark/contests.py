"""Who competes with whom, and the rule that ranks them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import shortfall
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.estimates import Cell, Samples
from dcep.analysis.names import policy_name
from dcep.analysis.oracles import has_oracle, named
from dcep.analysis.results import Results, costs_in
from dcep.analysis.samples import values_of
from dcep.analysis.spec import CONTESTANT, Benchmark
from dcep.analysis.verdicts import ROUNDING


def samples_of(runs: pl.DataFrame, keys: Sequence[str], measure: str) -> Samples:
    cells: defaultdict[Cell, dict[int, Any]] = defaultdict(dict)
    for *cell, seed, value in zip(
        *map(runs.get_column, (*keys, "seed")), values_of(runs, measure), strict=True
    ):
        if value is not None:
            cells[tuple(cell)][seed] = value
    return dict(cells)


def _naming(runs: pl.DataFrame) -> str:
    return CONTESTANT if CONTESTANT in runs else "placement"


@dataclass(frozen=True, eq=False)
class Candidate:
    """A policy with one choice of its own settings, and its runs: one for each cell and seed."""

    name: str
    runs: pl.DataFrame
    cell_keys: Sequence[str]
    overhead_metric: str

    def samples(self, column: str) -> Samples:
        return samples_of(self.runs, self.cell_keys, column)

    @cached_property
    def oracle(self) -> bool:
        return has_oracle(self.runs)

    @cached_property
    def places(self) -> set[tuple[Any, ...]]:
        """Of its runs: a cell and a seed."""
        return set(zip(*map(self.runs.get_column, (*self.cell_keys, "seed")), strict=True))

    @property
    def entered_as(self) -> str:
        """Its contestant or else its placement, without the settings that a sweep gives it."""
        return str(self.runs[_naming(self.runs)][0])

    @property
    def label(self) -> str:
        return named(self.name, self.oracle)

    @cached_property
    def overhead(self) -> Samples:
        return self.samples(self.overhead_metric)

    @property
    def costs(self) -> list[str]:
        return costs_in(self.runs, self.overhead_metric)

    @cached_property
    def delivery(self) -> Samples:
        return self.samples("delivery_ratio")

    @cached_property
    def mean_delivery(self) -> float:
        return estimates.mean(self.delivery).value or 0.0


class Contest(NamedTuple):
    keys: dict[str, Any]  # that tell it from the sweep's other contests
    candidates: list[Candidate]


class Field(NamedTuple):
    """A sweep's runs, with its keys by their part in the benchmark."""

    sweep: str
    runs: pl.DataFrame
    overhead: str
    own_keys: list[str]  # settings of a policy, each value of which enters apart
    board_keys: list[str]
    cell_keys: list[str]

    @classmethod
    def of(
        cls, sweep: str, runs: pl.DataFrame, swept: Sequence[str], by: str | None, overhead: str
    ) -> "Field":
        own = [key for key in swept if key.startswith("placement.")]
        boards = [key for key in [by] if key and key in runs] + [k for k in swept if k.startswith(f"{by}.")]
        cells = [key for key in swept if key not in ("placement", CONTESTANT, *own, *boards)]
        return cls(sweep, runs, overhead, own, boards, cells)

    def boards(self) -> list[Contest]:
        """Each combines all cells."""
        return list(self._contests(self.board_keys))

    def cells(self) -> list[Contest]:
        return list(self._contests([*self.cell_keys, *self.board_keys]))

    def _contests(self, keys: list[str]) -> Iterator[Contest]:
        for runs in self.runs.partition_by(keys) if keys else [self.runs]:
            candidates = [
                Candidate(self._name(own), own, self.cell_keys, self.overhead)
                for own in runs.partition_by(_naming(runs), *self.own_keys)
            ]
            yield Contest({key: runs[key][0] for key in keys}, candidates)

    def _name(self, runs: pl.DataFrame) -> str:
        return policy_name({key: runs[key][0] for key in (_naming(runs), *self.own_keys)})


def fields_of(results: Results, rules: Benchmark) -> list[Field]:
    return [
        Field.of(name, results.runs(name), results.swept(name), rules.by, results.study.overhead)
        for name in rules.sweeps
    ]


def complete(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Those with a run wherever any other has one, oracles aside. Means over other runs cannot be ranked."""
    rivals = [each for each in candidates if not each.oracle]
    everywhere = set().union(*(each.places for each in rivals))
    return [each for each in rivals if each.places == everywhere]


def underdelivering(candidates: Sequence[Candidate]) -> set[Candidate]:
    """Those that deliver nothing, or fall short in any cell: its saving would enter their mean cost.

    The best is taken from those that compete. Where it is 0, the cell tells nobody apart.
    """
    means = {each: {cell: fmean(own.values()) for cell, own in each.delivery.items()} for each in candidates}
    best: defaultdict[Cell, float] = defaultdict(float)
    for rival in complete(candidates):
        for cell, delivery in means[rival].items():
            best[cell] = max(best[cell], delivery)
    return {
        each
        for each, own in means.items()
        if (own and not each.mean_delivery)
        or any(best[cell] and shortfall.falls_short(delivery, best[cell]) for cell, delivery in own.items())
    }


def rule(margin: float) -> str:
    """What a winner's mean delivery ratio must be."""
    return f"above 0, within {margin:g} of the best and at least {100 * shortfall.ENOUGH:g} % of it"


def ranks(candidates: Sequence[Candidate], margin: float) -> dict[Candidate, int]:
    """Best first. The winners are set aside, and the rule is applied again to the rest.

    Those that underdeliver come after all others, so if there are no others, nobody has a rank.
    """
    rivals, short = (
        [each for each in complete(candidates) if each.mean_delivery > 0],
        underdelivering(candidates),
    )
    ranked: dict[Candidate, int] = {}
    if short.issuperset(rivals):
        return ranked
    while rest := [each for each in rivals if each not in ranked]:
        first = [each for each in rest if each not in short] or rest
        ranked |= dict.fromkeys(_winners(first, margin), len(ranked) + 1)
    return ranked


def _winners(candidates: Sequence[Candidate], margin: float) -> list[Candidate]:
    """The least overhead among those within `margin` of the best delivery; of equals, the most delivery."""
    best = max(each.mean_delivery for each in candidates)
    near = [each for each in candidates if each.mean_delivery >= best - margin - ROUNDING]
    if len(near) == 1:
        return near
    cells = [
        cell
        for cell in near[0].overhead
        if all(any(each.overhead.get(cell, {}).values()) and not _hopeless(each, cell) for each in near)
    ]

    def cost(candidate: Candidate) -> tuple[float, float]:
        own = {cell: candidate.overhead[cell] for cell in cells}
        overhead = estimates.geometric_mean(own) if own else estimates.mean(candidate.overhead)
        return overhead.value or 0.0, -candidate.mean_delivery

    costs = {each: cost(each) for each in near}
    return [each for each, own in costs.items() if own == min(costs.values())]


def _hopeless(candidate: Candidate, cell: Cell) -> bool:
    """Where nothing is delivered, the cheapest policy is just the one that tried least."""
    return cell in candidate.delivery and not any(candidate.delivery[cell].values())

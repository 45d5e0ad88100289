"""One contestant against the best baselines, and against itself with an idea turned off."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis import statistics
from dcep.analysis.benchmark import estimates
from dcep.analysis.benchmark.contests import Candidate, Field, fields_of, ranks
from dcep.analysis.benchmark.estimates import Samples
from dcep.analysis.measures import AIR, DELIVERY
from dcep.analysis.results import RUN_LENGTH, Results
from dcep.analysis.samples import deterministic
from dcep.analysis.spec import CLASS, WORKLOAD, Benchmark
from dcep.analysis.statistics import SHARE, Estimate
from dcep.analysis.summaries import ESTIMATE
from dcep.analysis.verdicts import ROUNDING, Cell, Hypothesis, Statement

ALL = "all"
# Beacons are most of what is on the air, and go on until a run ends. So its length stands beside them.
MEASURES = ("overhead_bytes", DELIVERY, "delay_mean_s", AIR, RUN_LENGTH)
_FAMILIES = {"push": ("push",), "any": ("push", "push_pull")}


class Duel(NamedTuple):
    """On the runs of one class and workload."""

    in_class: str
    workload: str
    own: Candidate
    rival: Candidate


def compared(duels: Sequence[Duel], measure: str, family: int = 1) -> Estimate:
    """The difference in delivery; else the geometric mean of the cells' ratios, so each weighs alike.

    Delays are averaged within a class first, or one cell without any would outweigh all the others.
    """
    own, rival = (_by_class if measure.startswith("delay_") else _samples)(duels, measure)
    exact = deterministic([each.runs for duel in duels for each in (duel.own, duel.rival)])
    if measure == DELIVERY:
        return statistics.difference(*estimates.sides(own, rival), family, SHARE._replace(exact=exact))
    return estimates.geometric_ratio(own, rival, family, exact)


def _samples(duels: Sequence[Duel], measure: str) -> tuple[Samples, Samples]:
    own, rival = (
        {
            (duel.in_class, duel.workload, *cell): values
            for duel in duels
            for cell, values in (duel.rival if second else duel.own).samples(measure).items()
        }
        for second in (False, True)
    )
    return own, rival


def _by_class(duels: Sequence[Duel], measure: str) -> tuple[Samples, Samples]:
    sides = {
        name: estimates.sides(*_samples([duel for duel in duels if duel.in_class == name], measure))
        for name in dict.fromkeys(duel.in_class for duel in duels)
    }
    own, rival = ({(name,): both[side] for name, both in sides.items()} for side in (0, 1))
    return own, rival


def _seeds_behind(duels: Sequence[Duel]) -> int:
    """In how many it delivers less. Where nearly all is delivered, that says more than an interval."""
    own, rival = statistics.paired(*estimates.sides(*_samples(duels, DELIVERY)))
    return sum(a < b - ROUNDING for a, b in zip(own, rival, strict=True))


def duels_of(own: Candidate, rival: Candidate) -> Iterator[Duel]:
    ours, theirs = (each.runs.partition_by(CLASS, WORKLOAD, as_dict=True) for each in (own, rival))
    for place in (place for place in ours if place in theirs):
        sides = (
            Candidate(each.name, runs[place], each.cell_keys, each.overhead_metric)
            for each, runs in ((own, ours), (rival, theirs))
        )
        yield Duel(str(place[0]), str(place[1]), *sides)


def against_best(fields: Sequence[Field], rules: Benchmark, name: str, kind: str) -> list[Duel]:
    """The best is the baseline of that kind that ranks first in the class; for `cell`, in each cell."""
    duels: list[Duel] = []
    for field in fields:
        for contest in field.cells() if kind == "cell" else field.boards():
            baselines = [
                each
                for each in contest.candidates
                if rules.contestants[each.entered_as].family in _FAMILIES.get(kind, _FAMILIES["any"])
            ]
            own = [each for each in contest.candidates if each.name == name]
            if own and (ranked := ranks(baselines, rules.margin)):
                duels += duels_of(own[0], next(iter(ranked)))
    return duels


def challengers(rules: Benchmark) -> list[str]:
    return [name for name, each in rules.contestants.items() if each.family in ("ours", "guest")]


def challenge(fields: Sequence[Field], rules: Benchmark) -> pl.DataFrame:
    groups = {
        (name, kind): against_best(fields, rules, name, kind)
        for name in challengers(rules)
        for kind in (*_FAMILIES, "cell")
    }
    return _table(groups)


def ablation(results: Results, rules: Benchmark) -> pl.DataFrame:
    """Each variant against the whole."""
    groups = {}
    if rules.ablation:
        sweep = rules.ablation.sweep
        field = Field.of(sweep, results.runs(sweep), results.swept(sweep), None, results.study.overhead)
        found = {each.name: each for each in field.boards()[0].candidates}
        if whole := found.pop(str(rules.ours), None):
            groups = {(name, whole.name): list(duels_of(each, whole)) for name, each in found.items()}
    return _table(groups)


def _table(groups: Mapping[tuple[str, str], Sequence[Duel]]) -> pl.DataFrame:
    """A row per measure: over everything, for each class, and for each workload."""
    rows = []
    for names, duels in groups.items():
        scopes = dict.fromkeys(
            [
                *[(ALL, ALL)] * bool(duels),
                *((duel.in_class, ALL) for duel in duels),
                *((ALL, duel.workload) for duel in duels),
            ]
        )
        for in_class, workload in scopes:
            own = [d for d in duels if in_class in (ALL, d.in_class) and workload in (ALL, d.workload)]
            rivals = "; ".join(dict.fromkeys(duel.rival.name for duel in own))
            for measure in MEASURES:
                behind = _seeds_behind(own) if measure == DELIVERY else None
                rows.append((*names, in_class, workload, rivals, measure, *compared(own, measure), behind))
    keys = "contestant", "against", "class", "workload", "rival", "measure"
    schema: dict[str, Any] = {**dict.fromkeys(keys, pl.String), **ESTIMATE, "seeds_behind": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")


def targets(results: Results) -> Iterator[Hypothesis]:
    if not ((rules := results.study.contest) and rules.ours and rules.targets):
        return
    fields = fields_of(results, rules)
    found = {kind: against_best(fields, rules, rules.ours, kind) for kind in _FAMILIES}
    for target in (target for target in rules.targets if found[target.against]):
        duels, difference = found[target.against], target.metric == DELIVERY
        cells: Mapping[str | None, list[Duel]] = {None: duels}
        if target.each_class:
            cells = {d.in_class: [own for own in duels if own.in_class == d.in_class] for d in duels}
        about = {"statistic": "difference" if difference else "ratio", "metric": target.metric}
        yield Hypothesis(
            target.claim + (f" (less in {_seeds_behind(duels)} of the seeds)" if difference else ""),
            Statement(direction="not_below" if difference else "below", neutral=target.limit),
            [Cell(partial(compared, own, target.metric), {"cell": name}) for name, own in cells.items()],
            about,
        )

"""Expands a study into its runs, and validates them all."""

import math
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple, cast

from dcep.analysis.spec import (
    ADAPTATION,
    BASELINE,
    CLASS,
    CONTESTANT,
    NODE,
    WORKLOAD,
    Selection,
    Study,
    same_value,
)
from dcep.core.files import identifier
from dcep.core.garbage import without_cycle_collection
from dcep.core.settings import choices
from dcep.core.sources import Source, uncovered_imports
from dcep.errors import InputError, is_of_a_part
from dcep.kernel import parts_for
from dcep.placement.automatic import Automatic
from dcep.sim.config import RunConfig
from dcep.sim.hooks import idle_methods
from dcep.study.cache import Run
from dcep.study.contest import Entry, entered, entries, untuned
from dcep.study.grid import Grid, Point, check_exclusions
from dcep.study.metrics import check_usable, metric_sources
from dcep.study.options import MAIN_GROUPS, OPTIONAL_GROUPS, replaced_files
from dcep.study.overrides import MAX_RUNS, repeating_command
from dcep.study.provenance import source_digest
from dcep.study.replications import Cell, Planned, Replications, in_table
from dcep.study.stopping import HALF_WIDTHS, HalfWidths, Until, stopping_rule

ALWAYS_LISTED = ("seed", *MAIN_GROUPS)

Member = tuple[str, str, str]  # run id, sweep, variant


@dataclass(frozen=True)
class Plan:
    """Plain data, as it is handed to jobs."""

    runs: list[Run]
    points: list[Point]  # the overrides that give each run
    columns: dict[str, list[Any]]  # of the runs table: a value per run
    members: list[Member]
    swept: dict[str, list[str]]  # the keys that tell each sweep's runs apart, the seed aside
    inputs: dict[str, str]  # digests by path
    sources: list[Source]  # of the plug-ins, whose digests are in the configs
    metrics: list[Source]  # which change no run, but the archive
    kernel: list[str]  # the parts of it that the runs need compiled
    warnings: list[str]
    until: Until | None
    first_seeds: int  # how many the stopping rule starts from

    def digest(self) -> str:
        until = self.until and self.until.model_dump()
        metrics = {each.kind: each.digest for each in self.metrics}
        runs = [(run.cache_key, run.error) for run in self.runs]
        plain = {"runs": runs, "points": None, "sources": None, "metrics": metrics, "until": until}
        return identifier([vars(self) | plain, list(self.columns)])

    def of_runs(self, ids: Container[str]) -> "Plan":
        kept = [run.id in ids for run in self.runs]
        return replace(
            self,
            runs=list(compress(self.runs, kept)),
            points=list(compress(self.points, kept)),
            columns={key: list(compress(values, kept)) for key, values in self.columns.items()},
            members=[member for member in self.members if member[0] in ids],
        )

    def commands(self, ids: Container[str]) -> dict[str, str]:
        """Those that repeat these runs, by id and in the plan's order."""
        runs = zip(self.runs, self.points, strict=True)
        return {run.id: repeating_command(run.id, point) for run, point in runs if run.id in ids}


def plan_study(study: Study, overrides: Sequence[str] = (), seeds: int | None = None) -> Plan:
    """`overrides` win over the study's own. `seeds` extends each sweep to so many, for a stopping rule."""
    return plan_grid(study, Grid.parse(overrides), seeds)


@without_cycle_collection()
def plan_grid(study: Study, changes: Grid, seeds: int | None = None) -> Plan:
    """Of a variant, only what the claims need is run."""
    whole, study = study, entered(study, changes)
    places = _entries(study, changes)
    grids = _grids(places)
    until = stopping_rule(grids)
    largest = [grid.with_seeds(until.max_seeds) if until else grid for grid in grids]
    if sum(grid.size() for grid in largest) > MAX_RUNS:
        raise InputError(f"overrides: a sweep may have at most {MAX_RUNS:,} runs")
    # An exclusion of the study's own may name a value that the changes have replaced.
    unchanged = grids if changes == Grid() else _grids(_entries(entered(whole, Grid()), Grid()))
    check_exclusions([*unchanged, *largest])

    warnings = dict.fromkeys(f"{path} replaces dcep's own file of that name" for path in replaced_files())
    warnings |= dict.fromkeys(untuned(study))
    replications = Replications(study.pins)
    planned: dict[str, Planned] = {}  # by run id
    members: dict[Member, None] = {}
    labelled: dict[str, dict[str, str]] = {}  # by run id
    for (sweep, variant), parts in places.items():
        wanted = [each for claim in study.claims if claim.sweep == sweep for each in claim.selections()]
        known = len(members)
        points = [
            (point, labels)
            for labels, grid in parts
            for point in (grid.with_seeds(seeds) if seeds else grid).points(warnings)
            if variant == BASELINE or any(_may_match(point | labels, selection) for selection in wanted)
        ]
        found = _each_planned((point for point, _ in points), replications.planned)
        for own, (_, labels) in zip(found, points, strict=True):
            _note_merge(planned.setdefault(own.run.id, own).cell, own.cell, warnings)
            if labels:
                _check_one_place(labelled.setdefault(own.run.id, labels), labels)
            members[own.run.id, sweep, variant] = None
            if own.run.error:
                warnings[f"{own.run.error}. Its runs fail, and the others go on."] = None
        applications = {" with ".join(cell.config.applications) for cell in {own.cell for own in found}}
        if len(applications) > 1:
            raise InputError(
                f"overrides: one sweep cannot mix runs of {' and of '.join(sorted(applications))}"
            )
        if variant == BASELINE and len(members) == known:
            raise InputError(f"exclude: leaves no run{f' of the sweep {sweep}' * (len(study.sweeps) > 1)}")

    if changes == Grid():
        warnings |= {f"pins: no run has the key {key}": None for key in replications.pins.unused()}
    cells = list(dict.fromkeys(each.cell for each in planned.values()))
    configs, every = ([cell.config for cell in each] for each in (cells, replications.cells))
    keys = _listed_keys(study, grids, configs)
    values, oracles = {cell: cell.values(keys) for cell in cells}, {cell: _is_oracle(cell) for cell in cells}
    rows = {id: _row(each, values[each.cell]) | labelled.get(id, {}) for id, each in planned.items()}
    metrics, unreadable = metric_sources()
    warnings |= dict.fromkeys(unreadable)
    totalled = all(config.log.level == "metrics" for config in configs)
    check_usable([*study.metrics, *([until.metric] if until else ())], metrics, totalled)
    sources = list({str(each): each for config in every for each in config.sources()}.values())
    warnings |= dict.fromkeys(warning for each in sources + metrics for warning in uncovered_imports(each))
    warnings |= dict.fromkeys(warning for config in every for warning in idle_methods(config))
    plan = Plan(
        runs=[each.run for each in planned.values()],
        points=[each.point for each in planned.values()],
        columns={key: [row[key] for row in rows.values()] for key in keys}
        | {"oracle": [oracles[each.cell] for each in planned.values()]},
        members=list(members),
        swept={
            name: _swept(places[name, BASELINE], [rows[id] for id, *of in members if of == [name, BASELINE]])
            for name in study.sweeps
        },
        inputs={file.path: file.digest for cell in cells for file in cell.inputs},
        sources=sources,
        metrics=metrics,
        kernel=parts_for({config.network.kind for config in configs}),
        warnings=list(warnings | dict.fromkeys(replications.warnings())),
        until=until,
        first_seeds=len(set(grids[0].axes["seed"])) if until else 0,
    )
    if changes == Grid():  # else they may leave a claim's runs out on purpose
        _check_claims(study, plan)
        _check_benchmark(study, plan)
        _check_figures(study, plan)
    return plan


def _row(planned: Planned, of_cell: dict[str, Any]) -> dict[str, Any]:
    given = planned.point if planned.run.error else {}
    return of_cell | {"seed": planned.seed} | {key: in_table(given[key]) for key in given if key in of_cell}


def _each_planned(points: Iterable[Point], plan: Callable[[Point], Planned]) -> list[Planned]:
    """A plug-in that fails already here fails its own runs only, unless there are no others."""
    found: list[Planned | tuple[Point, InputError]] = []
    for point in points:
        try:
            found.append(plan(point))
        except InputError as error:
            if not is_of_a_part(error):
                raise
            found.append((point, error))
    sound = [each for each in found if isinstance(each, Planned)]
    if found and not sound:
        raise cast(InputError, found[0][1])
    return [each if isinstance(each, Planned) else sound[0].stand_in(*each) for each in found]


def _entries(study: Study, changes: Grid) -> dict[tuple[str, str], list[Entry]]:
    """By sweep and variant."""
    sweeps = {name: entries(study, name, changes) for name in study.sweeps}
    places = {(name, BASELINE): own for name, own in sweeps.items()}
    for variant, assumed in study.variants.items():
        more = Grid.parse(assumed.overrides)
        places |= {(name, variant): [(at, grid | more) for at, grid in sweeps[name]] for name in sweeps}
    return places


def _grids(places: dict[tuple[str, str], list[Entry]]) -> list[Grid]:
    return [grid for parts in places.values() for _, grid in parts]


def _check_one_place(first: dict[str, str], second: dict[str, str]) -> None:
    for key in (key for key in first if first[key] != second[key]):
        both = f"{first[key]} and {second[key]}"
        raise InputError(f"overrides: {both} come to the same runs; choose among them with {key}=NAME")


def _listed_keys(study: Study, grids: Iterable[Grid], configs: Sequence[RunConfig]) -> list[str]:
    """Those that get a column in the runs table."""
    chosen = (group for group in OPTIONAL_GROUPS if any(getattr(each, group, None) for each in configs))
    overridden = (key for grid in grids for key in grid.axes)
    selected = (key for claim in study.claims for selection in claim.selections() for key in selection)
    drawn = (key for figure in study.figures for key in figure.keys_used() if key != NODE)
    labels = [CLASS, WORKLOAD, CONTESTANT] * bool(study.contest)
    return list(dict.fromkeys([*labels, *ALWAYS_LISTED, *chosen, *overridden, *selected, *drawn]))


def _swept(parts: list[Entry], rows: list[dict[str, Any]]) -> list[str]:
    labels = [key for key in parts[0][0] if key != CLASS or len({at[CLASS] for at, _ in parts}) > 1]
    varied = {repr(([k for k, v in grid.axes.items() if len(v) > 1], grid.zips)): grid for _, grid in parts}
    return list(dict.fromkeys([*labels, *(key for grid in varied.values() for key in _varied(grid, rows))]))


def _varied(grid: Grid, rows: list[dict[str, Any]]) -> list[str]:
    """A key that follows from the first of its zip is left out, so that figures get a line, not points."""

    def cells(keys: list[str]) -> int:
        return len({tuple(row[key] for key in keys) for row in rows})

    swept = [key for key, values in grid.axes.items() if len(values) > 1 and key != "seed"]
    for first, *followers in grid.zips:
        for key in followers:
            others = [other for other in swept if other != key]
            if cells([first, *others]) == cells([first, *swept]):
                swept = others
    return swept


def _is_oracle(cell: Cell) -> bool:
    if not (policy := cell.config.placement):
        return False
    delegates = (
        [setup.placement for setup in policy.classes.values()] if isinstance(policy, Automatic) else []
    )
    return any(each.oracle for each in (policy, *delegates))


def _note_merge(kept: Cell, other: Cell, warnings: dict[str, None]) -> None:
    """Two points of a grid may be the same run."""
    if kept is other:
        return
    if kept.config.log != other.config.log:
        raise InputError("log: logging options do not change a run, and cannot be swept")
    for first, second in zip(kept.inputs, other.inputs, strict=True):
        if first.path != second.path:
            warnings[f"{second.path} has the same content as {first.path}, whose runs stand for both"] = None


def _may_match(point: Point, selection: Selection) -> bool:
    return all(same_value(point.get(key, wanted), wanted) for key, wanted in selection.items())


def _check_claims(study: Study, plan: Plan) -> None:
    rows = {run.id: index for index, run in enumerate(plan.runs)}
    for claim in study.claims:
        own = [rows[id] for id, sweep, variant in plan.members if (sweep, variant) == (claim.sweep, BASELINE)]
        for key in (key for key in claim.each if key not in plan.swept[claim.sweep]):
            raise InputError(f"claims: {claim.claim!r}: each: the sweep {claim.sweep} does not vary {key!r}")
        for selection in claim.selections():
            if not any(all(same_value(plan.columns[k][row], v) for k, v in selection.items()) for row in own):
                wanted = " ".join(f"{key}={value}" for key, value in selection.items())
                raise InputError(f"claims: {claim.claim!r}: no run of the sweep {claim.sweep} has {wanted}")


def _check_figures(study: Study, plan: Plan) -> None:
    """A misspelt key would else show only after the last run."""
    known = [NODE, *(key for key, values in plan.columns.items() if any(each is not None for each in values))]
    for name, figure in (item for sweep in study.sweeps.values() for item in sweep.figures.items()):
        for key in (
            key for key in (*figure.keys_used(), *figure.over) if key not in (*known, *ALWAYS_LISTED)
        ):
            raise InputError(f"figures.{name}: no run has the key {key!r}; {choices(key, known)}")


def _check_benchmark(study: Study, plan: Plan) -> None:
    """A misspelt name would else average what should be kept apart, or choose another reference."""
    if not study.benchmark:
        return
    if study.benchmark.by not in (None, ADAPTATION, *plan.columns):
        raise InputError(f"benchmark.by: no sweep sets {study.benchmark.by!r}")
    if study.reference not in (None, *plan.columns["placement"], *study.benchmark.contestants):
        raise InputError(f"reference: no run has the placement {study.reference!r}")


class Stage(NamedTuple):
    """How far sequential sampling has come. A study without a stopping rule has a single stage."""

    plan: Plan
    look: Path | None  # the file that is yet to say how wide its intervals are; None if the plan is final


def current_stage(name: str, plan_with: Callable[[int | None], Plan]) -> Stage:
    """Always counted from the first, so that the outcome does not depend on what is cached."""
    first = plan_with(None)
    if not first.until:
        return Stage(first, None)
    for seeds in first.until.looks(first.first_seeds):
        plan = plan_with(seeds)
        look = (
            HALF_WIDTHS / name / identifier([plan.digest(), source_digest("analysis", "study/stopping.py")])
        )
        if not look.exists():
            return Stage(plan, look)
        widths = HalfWidths(*map(float, look.read_text().split()))
        if math.isnan(widths.measured) or first.until.met(widths):
            break
    return Stage(replace(plan, warnings=[first.until.outcome(seeds, widths.measured), *plan.warnings]), None)

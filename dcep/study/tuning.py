"""Tunes contestants, with equally many candidates each, on seeds that the evaluation never uses."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import polars as pl
import yaml

from dcep.analysis.benchmark.contests import samples_of
from dcep.analysis.benchmark.estimates import geometric_ratio
from dcep.analysis.spec import ALL_CLASSES, CLASS, CONTESTANT, LABELS, WORKLOAD, Benchmark, Study, Tuning
from dcep.analysis.verdicts import ROUNDING
from dcep.core.files import write_text
from dcep.errors import InputError, warn
from dcep.study.contest import entries, only
from dcep.study.definition import read_tuning
from dcep.study.direct import measured, simulate_plan
from dcep.study.grid import Grid
from dcep.study.plan import plan_grid

Scope = tuple[str, str]  # a contestant, and a class or ALL_CLASSES
Tuned = dict[str, dict[str, list[str]]]

_HEADING = "# Written by `dcep tune`: each contestant's overrides, by class.\n"


class Trial(NamedTuple):
    """A candidate's runs against the untuned setting's. Without a number, some of them failed."""

    overrides: list[str]
    overhead: float | None = None  # ratios, as geometric means over the cells
    delay: float | None = None
    delivery: float | None = None  # a difference

    def admissible(self, rules: Tuning) -> bool:
        if self.overhead is None:
            return False
        return (self.delivery or 0) >= -ROUNDING and (self.delay or 1) <= rules.max_delay + ROUNDING


def best_of(trials: Sequence[Trial], rules: Tuning) -> Trial:
    """The least overhead among the admissible ones. The first is the untuned, and wins a tie."""
    return min((each for each in trials if each.admissible(rules)), key=lambda each: each.overhead or 0)


def search(rules: Tuning, tries: Sequence[list[str]]) -> Generator[list[str], Trial, None]:
    """Yields each candidate, and is sent how it did."""
    trials = [(yield [])]
    intervals_s = sorted(rules.marker_intervals_s)
    while intervals_s:  # a longer one saves watermarks, and makes events wait
        middle = len(intervals_s) // 2
        trials.append((yield [f"middleware.marker_interval_s={intervals_s[middle]:g}"]))
        intervals_s = intervals_s[middle + 1 :] if trials[-1].admissible(rules) else intervals_s[:middle]
    for extra in [*rules.tries[: len(rules.tries) - len(tries)], *tries]:
        by_key = {word.partition("=")[0]: word for word in (*best_of(trials, rules).overrides, *extra)}
        trials.append((yield list(by_key.values())))


def tune(study: Study, names: Sequence[str], changes: Grid, cores: int) -> dict[Scope, list[Trial]]:
    """All scopes take each step together. `changes` hold for all runs, but for their seeds."""
    rules = study.contest
    assert rules
    scopes = [
        (name, each)
        for name in names
        for each in ([ALL_CLASSES] if name == rules.ours else rules.classes_of(name))
    ]
    _check_seeds(study, rules, changes)
    changes = Grid(changes.without("seed", "placement", *LABELS).axes)
    searches = {scope: search(rules.tuning, rules.contestants[scope[0]].tries) for scope in scopes}
    candidates = {scope: next(own) for scope, own in searches.items()}
    trials: dict[Scope, list[Trial]] = {scope: [] for scope in scopes}
    untuned: dict[Scope, pl.DataFrame] = {}
    while candidates:
        step = len(trials[next(iter(candidates))]) + 1
        found = _runs_of(study, rules, candidates, changes, cores, f"tuning, candidate {step}")
        if step == 1:
            untuned = found
            for name, _ in (scope for scope in scopes if scope not in found):
                raise InputError(f"{name}: cannot be tuned, as it fails with its own settings")
        for scope, overrides in list(candidates.items()):
            trials[scope].append(_trial(overrides, found.get(scope), untuned[scope], study.overhead))
            try:
                candidates[scope] = searches[scope].send(trials[scope][-1])
            except StopIteration:
                del candidates[scope]
    return trials


def _seeds(rules: Benchmark) -> dict[str, range]:
    """By workload. They go by the whole study's list, so that narrowing it moves none."""
    first, count = rules.tuning.first_seed, rules.tuning.seeds
    return {
        name: range(first + place * count, first + (place + 1) * count)
        for place, name in enumerate(rules.tuning.workloads or rules.workloads)
    }


def _check_seeds(study: Study, rules: Benchmark, changes: Grid) -> None:
    grids = (grid for sweep in study.contested for _, grid in entries(study, sweep, changes))
    used = {seed for grid in grids for seed in grid.axes.get("seed", [1])}
    for seed in (seed for own in _seeds(rules).values() for seed in own if seed in used):
        raise InputError(f"benchmark.tuning.first_seed: the evaluation uses the seed {seed} too")


def _as_study(study: Study, rules: Benchmark, candidates: Mapping[Scope, list[str]]) -> Study:
    """With these as its only contestants and settings, on the workloads and seeds for tuning."""
    seeds = {name: own for name, own in _seeds(rules).items() if name in rules.workloads}
    if not seeds:
        raise InputError(f"{WORKLOAD}: tuning takes one of {', '.join(_seeds(rules))}")
    tuned = _by_contestant(candidates)
    contestants = {
        name: rules.contestants[name].model_copy(update={} if ALL_CLASSES in own else {"classes": list(own)})
        for name, own in tuned.items()
    }
    workloads = {name: rules.workloads[name] for name in seeds}
    sweeps = {}
    for name, sweep in study.sweeps.items():
        seeded = {
            each: [*sweep.workloads.get(each, []), f"seed=range({own.start},{own.stop})"]
            for each, own in seeds.items()
        }
        sweeps[name] = sweep.model_copy(update={"workloads": seeded})
    rules = rules.model_copy(update={"contestants": contestants, "workloads": workloads, "tuned": tuned})
    changed = {"benchmark": rules, "sweeps": sweeps, "reference": None, "variants": {}, "claims": []}
    return only(study.model_copy(update=changed), rules.sweeps)


def _runs_of(
    study: Study, rules: Benchmark, candidates: dict[Scope, list[str]], changes: Grid, cores: int, what: str
) -> dict[Scope, pl.DataFrame]:
    """Of the candidates that can be run, and all of whose runs finish."""
    try:
        plan = plan_grid(_as_study(study, rules, candidates), changes)
    except InputError:
        if not any(candidates.values()):
            raise
        if not (candidates := dict(_accepted(study, rules, candidates, changes))):
            return {}
        plan = plan_grid(_as_study(study, rules, candidates), changes)
    failed = simulate_plan(plan, cores, what)
    warn(
        [f"a run fails: {failed[id].reason}\n  {command}" for id, command in plan.commands(failed).items()][
            :3
        ]
    )
    runs, planned = (
        measured(plan, failed),
        pl.DataFrame({key: plan.columns[key] for key in (CLASS, CONTESTANT)}),
    )
    found = {}
    for name, in_class in candidates:
        own = (pl.col(CONTESTANT) == name) & ((pl.col(CLASS) == in_class) | (in_class == ALL_CLASSES))
        if runs.filter(own).height == planned.filter(own).height:
            found[name, in_class] = runs.filter(own)
    return found


def _accepted(
    study: Study, rules: Benchmark, candidates: Mapping[Scope, list[str]], changes: Grid
) -> Iterator[tuple[Scope, list[str]]]:
    """A policy may refuse a setting, such as adaptation. It then has a candidate less."""
    refusals: dict[str, None] = {}
    for scope, overrides in candidates.items():
        try:
            plan_grid(_as_study(study, rules, {scope: overrides}), changes)
            yield scope, overrides
        except InputError as error:
            refusals[f"{scope[0]} has a candidate less: {error}"] = None
    warn(list(refusals))


def _trial(overrides: list[str], runs: pl.DataFrame | None, untuned: pl.DataFrame, overhead: str) -> Trial:
    if runs is None:
        return Trial(overrides)

    def ratio(measure: str) -> float | None:
        top, bottom = (samples_of(each, (CLASS, WORKLOAD), measure) for each in (runs, untuned))
        return geometric_ratio(top, bottom).value

    own, base = (fmean(each["delivery_ratio"].drop_nulls().to_list() or [0]) for each in (runs, untuned))
    return Trial(overrides, ratio(overhead) or 1.0, ratio("delay_mean_s"), own - base)


def _by_contestant(settings: Mapping[Scope, list[str]]) -> Tuned:
    tuned: Tuned = {}
    for (name, in_class), overrides in settings.items():
        tuned.setdefault(name, {})[in_class] = overrides
    return tuned


def chosen(trials: Mapping[Scope, Sequence[Trial]], rules: Tuning) -> Tuned:
    return _by_contestant({scope: best_of(own, rules).overrides for scope, own in trials.items()})


def as_table(trials: Mapping[Scope, Sequence[Trial]], rules: Tuning) -> pl.DataFrame:
    rows = [
        (*scope, " ".join(each.overrides), *each[1:], each is best_of(own, rules))
        for scope, own in trials.items()
        for each in own
    ]
    schema = {
        **dict.fromkeys(("contestant", "class", "overrides"), pl.String()),
        **dict.fromkeys(("overhead_ratio", "delay_ratio", "delivery_difference"), pl.Float64()),
        "chosen": pl.Boolean(),
    }
    return pl.DataFrame(rows, schema, orient="row")


def store(tuned: Tuned, path: Path) -> None:
    """Beside the settings that the file has for others."""
    merged = read_tuning(path)
    for name, own in tuned.items():
        merged[name] = merged.get(name, {}) | own
    write_text(path, _HEADING + yaml.safe_dump(merged, default_flow_style=None, sort_keys=False, width=200))

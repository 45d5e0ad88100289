"""A benchmark with contestants as grids: one for each class, workload and contestant."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, reduce
from operator import or_
from typing import TypeVar

from dcep.analysis.spec import CLASS, CONTESTANT, LABELS, WORKLOAD, Benchmark, Contestant, Study
from dcep.core.settings import choices
from dcep.errors import InputError
from dcep.study.grid import Grid

T = TypeVar("T")
Entry = tuple[dict[str, str], Grid]  # with its labels, of which an ordinary sweep has none


def check_names(study: Study) -> None:
    """A misspelt one would silently leave runs out, or as they were."""
    rules = study.contest
    for name, sweep in study.sweeps.items():
        known = rules.workloads if rules and name in rules.sweeps else ()
        _known(f"sweeps.{name}.workloads", sweep.workloads, known)
    if rules:
        _known("benchmark.tuning.workloads", rules.tuning.workloads or (), rules.workloads)
        for name, each in rules.contestants.items():
            _known(f"benchmark.contestants.{name}.classes", each.classes or (), study.sweeps)


def _known(key: str, names: Iterable[object], known: Collection[str]) -> list[str]:
    for name in (str(name) for name in names if str(name) not in known):
        raise InputError(
            f"{key}: there is no {name!r}; {choices(name, known) if known else 'none is listed'}"
        )
    return list(map(str, names))


def entered(study: Study, changes: Grid) -> Study:
    """With just the classes, workloads and contestants that `changes` name, and the sweeps that have runs.

    A `placement` is the contestant of that name, or else a guest. Naming a label leaves other sweeps out.
    """
    if not (rules := study.contest):
        return study
    axes = changes.axes
    if CONTESTANT in axes and "placement" in axes:
        raise InputError(f"placement: give either this or {CONTESTANT}")
    contestants = {
        name: rules.contestants.get(name, Contestant(family="guest"))
        for name in map(str, axes.get("placement", ()))
    } or _chosen(CONTESTANT, rules.contestants, changes)
    workloads = _chosen(WORKLOAD, rules.workloads, changes)
    rules = rules.model_copy(update={"contestants": contestants, "workloads": workloads})
    manned = {sweep for name in contestants for sweep in rules.classes_of(name)}
    kept = [name for name in _chosen(CLASS, dict.fromkeys(rules.sweeps), changes) if name in manned]
    if not kept:
        raise InputError(f"{CLASS}: none of these contestants runs in these classes")
    if rules.ablation and rules.ours:
        kept.append(rules.ablation.sweep)
    if not axes.keys() & {*LABELS}:
        kept += [name for name in study.sweeps if name not in study.contested]
    return only(study.model_copy(update={"benchmark": rules}), kept)


def only(study: Study, sweeps: Collection[str]) -> Study:
    claims = [claim for claim in study.claims if claim.sweep in sweeps]
    return study.narrowed(sweeps).model_copy(update={"claims": claims})


def _chosen(key: str, known: dict[str, T], changes: Grid) -> dict[str, T]:
    names = _known(key, changes.axes.get(key, list(known)), known)
    return {name: value for name, value in known.items() if name in names}


def untuned(study: Study) -> Iterator[str]:
    """A warning, if some contestants are tuned and others are not."""
    if (rules := study.contest) and rules.tuned:
        names = [
            name
            for name in rules.contestants
            if any(rules.setting(name, each) is None for each in rules.classes_of(name))
        ]
        if names:
            yield f"not tuned, unlike other contestants: {', '.join(names)}; see `dcep tune`"


def entries(study: Study, sweep: str, changes: Grid) -> list[Entry]:
    """Of a study that has been `entered`."""
    common, own, rules = _grid(study.overrides), _grid(study.sweeps[sweep].overrides), study.contest
    if rules:
        changes = changes.without(*LABELS)
    if not rules or sweep not in study.contested:
        return [({}, common | own | changes)]
    if sweep in rules.sweeps:
        return [
            (labels, grid | _for(rules, name, changes))
            for name in rules.contestants
            if sweep in rules.classes_of(name)
            for labels, grid in _cells(study, rules, sweep, name)
        ]
    ours = rules.ours
    assert rules.ablation and ours
    ideas = {ours: list[str]()} | {
        f"{ours} without {idea}": off for idea, off in rules.ablation.without.items()
    }
    return [
        (labels | {CONTESTANT: name}, grid | own | _for(rules, ours, changes) | _grid(off))
        for name, off in ideas.items()
        for each in rules.classes_of(ours)
        for labels, grid in _cells(study, rules, each, ours)
    ]


def _cells(study: Study, rules: Benchmark, in_class: str, name: str) -> Iterator[Entry]:
    sweep, contestant = study.sweeps[in_class], rules.contestants[name]
    for workload, overrides in rules.workloads.items():
        layers = (
            *(study.overrides, overrides, sweep.overrides),
            [f"placement={contestant.placement or name}", *contestant.overrides],
            *(rules.setting(name, in_class) or [], sweep.workloads.get(workload, [])),
        )
        yield {CLASS: in_class, WORKLOAD: workload, CONTESTANT: name}, reduce(or_, map(_grid, layers))


def _for(rules: Benchmark, name: str, changes: Grid) -> Grid:
    """The changes, less the keys that only the other contestants' policies have."""
    policies = {each: own.placement or each for each, own in rules.contestants.items()}
    swept = replace(changes, axes=changes.axes | {"placement": list(policies.values())})
    return swept | Grid({"placement": [policies[name]]})


def _grid(overrides: list[str]) -> Grid:
    return _parsed(tuple(overrides))


_parsed = cache(Grid.parse)  # Hydra's parser is slow, and a contest has thousands of grids

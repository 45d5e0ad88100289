"""Expands a study into its runs, and validates them all."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from dcep.analysis.spec import BASELINE, Selection, Study, same_value
from dcep.errors import InputError
from dcep.identity import identifier
from dcep.simulation.config import RunConfig
from dcep.study.compose import GROUPS, option_keys, run_config
from dcep.study.overrides import MAX_RUNS, Axes, parse_overrides
from dcep.study.provenance import simulator_key

ALWAYS_LISTED = ("seed", *GROUPS)

Member = tuple[str, str, str]  # run id, sweep, variant


class Run(NamedTuple):
    id: str
    config: str  # JSON
    cache_key: str

    @classmethod
    def of(cls, config: RunConfig) -> "Run":
        id = config.run_id()
        return cls(id, config.to_json(), f"{simulator_key()}/{id}{'-beacons' if config.log.beacons else ''}")


@dataclass(frozen=True)
class Plan:
    """Plain data, as it is handed to jobs."""

    runs: list[Run]
    columns: dict[str, list[Any]]  # of the runs table: a value per run
    members: list[Member]
    swept: dict[str, list[str]]  # each sweep's keys with several values, the seed aside
    inputs: dict[str, str]  # digests by path
    warnings: list[str]

    def digest(self) -> str:
        return identifier([vars(self), list(self.columns)])


def plan_study(study: Study, overrides: Sequence[str] = ()) -> Plan:
    """`overrides` win over the study's own. Of a variant, only what the claims need is run."""
    common, final = parse_overrides(study.overrides), parse_overrides(overrides)
    sweeps = {name: common | parse_overrides(sweep.overrides) | final for name, sweep in study.sweeps.items()}
    grids = {(name, BASELINE): axes for name, axes in sweeps.items()}
    for variant, changes in study.variants.items():
        grids |= {(name, variant): axes | parse_overrides(changes.overrides) for name, axes in sweeps.items()}
    if sum(math.prod(map(len, axes.values())) for axes in grids.values()) > MAX_RUNS:
        raise InputError(f"overrides: a sweep may have at most {MAX_RUNS:,} runs")

    warnings: dict[str, None] = {}
    configs: dict[str, RunConfig] = {}
    members: dict[Member, None] = {}
    for (sweep, variant), axes in grids.items():
        wanted = [each for claim in study.claims if claim.sweep == sweep for each in claim.selections()]
        for values in _points(axes, warnings):
            if variant == BASELINE or any(_may_match(values, selection) for selection in wanted):
                config = run_config(values)
                id = config.run_id()
                _note_merge(configs.setdefault(id, config), config, warnings)
                members[id, sweep, variant] = None

    selected = (key for claim in study.claims for selection in claim.selections() for key in selection)
    keys = dict.fromkeys([*ALWAYS_LISTED, *(key for axes in grids.values() for key in axes), *selected])
    dumps = [config.model_dump() for config in configs.values()]
    plan = Plan(
        runs=[Run.of(config) for config in configs.values()],
        columns={key: [_value_at(dump, key) for dump in dumps] for key in keys},
        members=list(members),
        swept={
            name: [key for key in axes if len(axes[key]) > 1 and key != "seed"]
            for name, axes in sweeps.items()
        },
        inputs={file.path: file.digest for config in configs.values() for file in config.inputs()},
        warnings=list(
            warnings | dict.fromkeys(text for config in configs.values() for text in config.warnings())
        ),
    )
    if not overrides:  # which may leave a claim's runs out on purpose
        _check_claims(study, plan)
    return plan


def _points(axes: Axes, warnings: dict[str, None]) -> Iterator[dict[str, Any]]:
    """The seed varies fastest. Where options are swept, a key goes to those of them that have it."""
    lacking = set()
    for key in axes:
        group, _, rest = key.partition(".")
        if rest and group in GROUPS and len(axes.get(group, ())) > 1:
            without = [
                option for option in axes[group] if rest.partition(".")[0] not in option_keys(group, option)
            ]
            if 0 < len(without) < len(axes[group]):
                lacking |= {(key, option) for option in without}
                warnings[f"{key} does not apply to {', '.join(without)}, and is left out there"] = None
    keys = sorted(axes, key=lambda key: key == "seed")
    for combination in product(*(axes[key] for key in keys)):
        values = dict(zip(keys, combination, strict=True))
        for key, option in lacking:
            if values[key.partition(".")[0]] == option:
                del values[key]
        yield values


def _note_merge(kept: RunConfig, other: RunConfig, warnings: dict[str, None]) -> None:
    """Two points of a grid may be the same run."""
    if kept is other:
        return
    if kept.log != other.log:
        raise InputError("log: logging options do not change a run, and cannot be swept")
    for first, second in zip(kept.inputs(), other.inputs(), strict=True):
        if first.path != second.path:
            warnings[f"{second.path} has the same content as {first.path}, whose runs stand for both"] = None


def _may_match(values: dict[str, Any], selection: Selection) -> bool:
    return all(same_value(values.get(key, wanted), wanted) for key, wanted in selection.items())


def _check_claims(study: Study, plan: Plan) -> None:
    rows = {run.id: index for index, run in enumerate(plan.runs)}
    for claim in study.claims:
        own = [rows[id] for id, sweep, variant in plan.members if (sweep, variant) == (claim.sweep, BASELINE)]
        for selection in claim.selections():
            if not any(all(same_value(plan.columns[k][row], v) for k, v in selection.items()) for row in own):
                wanted = " ".join(f"{key}={value}" for key, value in selection.items())
                raise InputError(f"claims: {claim.claim!r}: no run of the sweep {claim.sweep} has {wanted}")


def _value_at(dump: Any, key: str) -> Any:
    for part in f"{key}.name".split(".") if key in GROUPS else key.split("."):
        dump = dump.get(part) if isinstance(dump, dict) else None
    return json.dumps(dump, sort_keys=True) if isinstance(dump, dict | list | tuple) else dump

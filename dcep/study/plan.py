"""Expands a study into its runs, and validates them all."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from dcep.analysis.spec import BASELINE, Selection, Study
from dcep.errors import InputError
from dcep.identity import identifier
from dcep.simulation.config import RunConfig
from dcep.study.compose import GROUPS, run_config
from dcep.study.overrides import MAX_RUNS, Axes, parse_overrides
from dcep.study.provenance import simulator_key

ALWAYS_LISTED = ("seed", *GROUPS)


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
    members: list[tuple[str, str, str]]  # run id, sweep, variant
    swept: dict[str, list[str]]  # each sweep's keys with several values, the seed aside
    inputs: dict[str, str]  # digests by path
    warnings: list[str]

    def digest(self) -> str:
        return identifier([vars(self), list(self.columns)])


def plan_study(study: Study, overrides: Sequence[str] = ()) -> Plan:
    """`overrides` win over the study's own. Of a variant, only what the claims need is run."""
    common, final = parse_overrides(study.overrides), parse_overrides(overrides)
    variants: dict[str, Axes] = {BASELINE: {}}
    variants |= {name: parse_overrides(variant.overrides) for name, variant in study.variants.items()}
    sweeps = {name: common | parse_overrides(sweep.overrides) | final for name, sweep in study.sweeps.items()}
    grids = {
        (name, variant): axes | changes
        for variant, changes in variants.items()
        for name, axes in sweeps.items()
    }
    if sum(math.prod(map(len, axes.values())) for axes in grids.values()) > MAX_RUNS:
        raise InputError(f"overrides: a sweep may have at most {MAX_RUNS:,} runs")

    configs: dict[str, RunConfig] = {}
    members: dict[tuple[str, str, str], None] = {}
    for (sweep, variant), axes in grids.items():
        wanted = [
            selection for claim in study.claims if claim.sweep == sweep for selection in claim.selections()
        ]
        for values in _points(axes):
            if variant == BASELINE or any(_may_match(values, selection) for selection in wanted):
                config = run_config(values)
                id = config.run_id()
                if configs.setdefault(id, config).log != config.log:
                    raise InputError("log: logging options do not change a run, and cannot be swept")
                members[id, sweep, variant] = None

    swept = {
        name: [k for k, values in axes.items() if len(values) > 1 and k != "seed"]
        for name, axes in sweeps.items()
    }
    selected = (key for claim in study.claims for selection in claim.selections() for key in selection)
    overridden = (key for axes in grids.values() for key in axes)
    keys = dict.fromkeys([*ALWAYS_LISTED, *overridden, *selected])
    dumps = [config.model_dump() for config in configs.values()]
    return Plan(
        runs=[Run.of(config) for config in configs.values()],
        columns={key: [_value_at(dump, key) for dump in dumps] for key in keys},
        members=list(members),
        swept=swept,
        warnings=list(dict.fromkeys(text for config in configs.values() for text in config.warnings())),
        inputs={file.path: file.digest for config in configs.values() for file in config.inputs()},
    )


def _points(axes: Axes) -> Iterator[dict[str, Any]]:
    """The seed varies fastest."""
    keys = sorted(axes, key=lambda key: key == "seed")
    return (dict(zip(keys, values, strict=True)) for values in product(*(axes[key] for key in keys)))


def _may_match(values: dict[str, Any], selection: Selection) -> bool:
    return all(values.get(key, wanted) == wanted for key, wanted in selection.items())


def _value_at(dump: Any, key: str) -> Any:
    for part in f"{key}.name".split(".") if key in GROUPS else key.split("."):
        dump = dump.get(part) if isinstance(dump, dict) else None
    return json.dumps(dump, sort_keys=True) if isinstance(dump, dict | list | tuple) else dump

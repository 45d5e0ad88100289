"""One of the two archives of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from dcep.analysis.oracles import named, oracle_runs
from dcep.analysis.samples import covariates
from dcep.archive.reader import Archive
from dcep.study.sharing.conditions import conditions
from dcep.study.sharing.configs import FlatConfig, FlatConfigs, configs_of, selected
from dcep.study.sharing.measuring import Values, by_run, metrics_of
from dcep.study.sharing.membership import members, variants_of


@dataclass(frozen=True)
class Side:
    archive: Archive
    configs: FlatConfigs  # of the runs that take part
    metrics: Values
    conditions: Values
    variants: dict[str, str]
    oracle_runs: set[str]
    circumstances: Values

    @classmethod
    def of(cls, archive: Archive, query_id: int | None, variant: str | None) -> Self:
        configs, variants = configs_of(archive), variants_of(archive)
        if variants:  # a plain sweep can be set against any of a study's variants
            ids = members(archive, None, variant)
            configs = {run_id: config for run_id, config in configs.items() if run_id in ids}
        metrics, peeking = metrics_of(archive, query_id), set(oracle_runs(archive.summary("runs"))["run_id"])
        return cls(
            archive,
            configs,
            metrics,
            by_run(conditions(archive)),
            variants,
            peeking,
            by_run(covariates(archive)),
        )

    def shown(self, config: FlatConfig, run_id: str) -> FlatConfig:
        """With an oracle marked as one."""
        if run_id not in self.oracle_runs:
            return config
        return config | {"placement": named(config["placement"], oracle=True)}

    def where(self, key: str, values: Sequence[Any]) -> Self:
        return replace(self, configs=selected(self.configs, key, values, self.archive))

    @property
    def versions(self) -> dict[str, Any]:
        return {**self.archive.manifest["code"], **self.archive.manifest["dependencies"]}

"""What the Snakefile asks: which studies there are, and how their runs fall into jobs."""

import hashlib
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from dcep.analysis.spec import Study
from dcep.errors import InputError
from dcep.settings import choices
from dcep.study.definition import load_study, own_study, study_names
from dcep.study.overrides import split_words
from dcep.study.plan import Plan, Run, plan_study

DEFAULT_STUDY = "distributed_placement"

# Enough batches to fill the cores and show progress; large enough to repay a process's start-up.
BATCHES = 16
MIN_BATCH_RUNS = 16
MAX_BATCH_RUNS = 250


@contextmanager
def _exit_on_bad_input() -> Iterator[None]:
    """Snakemake would bury the message in a traceback."""
    try:
        yield
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(1) from None


class Studies:
    """A study is planned when the job graph first asks for it, and so before any job starts."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.shipped = study_names()
        self.default = DEFAULT_STUDY
        self._definitions: dict[str, tuple[Study, list[str]]] = {}
        self._plans: dict[str, Plan] = {}
        self._batches: dict[str, dict[str, list[Run]]] = {}
        if config:
            with _exit_on_bad_input():
                self.default, overrides = _own_sweep(config)
                self._definitions[self.default] = own_study(self.default, overrides)
            self.plan(self.default)

    @property
    def names(self) -> list[str]:
        return sorted({self.default, *self.shipped})

    def _definition(self, name: str) -> tuple[Study, list[str]]:
        if name not in self._definitions:
            with _exit_on_bad_input():
                self._definitions[name] = load_study(name), []
        return self._definitions[name]

    def study(self, name: str) -> Study:
        return self._definition(name)[0]

    def plan(self, name: str) -> Plan:
        if name not in self._plans:
            with _exit_on_bad_input():
                self._plans[name] = plan_study(*self._definition(name))
        return self._plans[name]

    def first_runs(self, name: str) -> list[Run]:
        """One per kind of network, which between them load all the compiled code."""
        plan = self.plan(name)
        networks = plan.columns["network"]
        return [plan.runs[networks.index(network)] for network in dict.fromkeys(networks)]

    def batches(self, name: str) -> dict[str, list[Run]]:
        """By digest. Runs are dealt out in turn, so that batches take about equally long."""
        if name not in self._batches:
            runs = self.plan(name).runs
            size = min(max(len(runs) / BATCHES, MIN_BATCH_RUNS), MAX_BATCH_RUNS)
            count = min(len(runs), 2 * math.ceil(len(runs) / size / 2))
            batches = (runs[first::count] for first in range(count))
            self._batches[name] = {_digest(batch): batch for batch in batches}
        return self._batches[name]


def _digest(runs: list[Run]) -> str:
    return hashlib.sha256(" ".join(run.cache_key for run in runs).encode()).hexdigest()[:16]


def _own_sweep(config: Mapping[str, Any]) -> tuple[str, list[str]]:
    for key in config.keys() - {"name", "overrides"}:
        hint = choices(key, ["name", "overrides"])
        raise InputError(f"--config: unknown key {key!r}; {hint}. Hydra keys go inside overrides='...'")
    if config.get("name") is None:
        raise InputError("--config: overrides need a name for their results, as in name=mine")
    overrides = config.get("overrides") or []
    if isinstance(overrides, str):
        overrides = split_words(overrides)
    if not isinstance(overrides, list) or not all(isinstance(override, str) for override in overrides):
        raise InputError("overrides: expected KEY=VALUE words, with no space after a colon")
    return str(config["name"]), overrides

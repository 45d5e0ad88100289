"""What the Snakefile asks: which studies there are, and how their work falls into jobs."""

import math
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from dcep.analysis.spec import Study
from dcep.archive.schema import (
    ANALYSIS_FILES,
    FILES,
    MANIFEST,
    MESSAGES,
    SENSITIVITY,
    STUDY,
    TIMINGS,
    file_name,
)
from dcep.errors import InputError, warn
from dcep.experiments.base import Experiment, Job
from dcep.identity import identifier
from dcep.settings import choices
from dcep.study.definition import Request, load_experiment, load_study, own_request, study_names
from dcep.study.overrides import split_words
from dcep.study.plan import Plan, Run, plan_study
from dcep.study.provenance import simulator_key, source_digest

DEFAULT_STUDY = "distributed_placement"
RESULTS = Path("results")

# Enough batches to fill the cores and show progress; large enough to repay a process's start-up.
BATCHES = 16
MIN_BATCH_RUNS = 16
MAX_BATCH_RUNS = 250

P = ParamSpec("P")
T = TypeVar("T")


def _exit_on_bad_input(function: Callable[P, T]) -> Callable[P, T]:
    """Snakemake would bury the message in a traceback."""

    @wraps(function)
    def guarded(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            raise SystemExit(1) from None

    return guarded


def _once(method: Callable[["Studies", str], T]) -> Callable[["Studies", str], T]:
    return cache(_exit_on_bad_input(method))


def archive_files(experiment: bool) -> list[str]:
    """The folder `messages` is named by its first part: Snakemake would put a file of its own in it."""
    if experiment:
        return [MANIFEST, TIMINGS, file_name("runs"), file_name("metrics")]
    return [f"{file}/part-00000.parquet" if file == MESSAGES else file for file in FILES]


class Studies:
    """A study is planned when the job graph first asks for it, and so before any job starts."""

    @_exit_on_bad_input
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.shipped = study_names()
        self.default = DEFAULT_STUDY
        self._requests = {name: Request(name, base=name) for name in self.shipped}
        if config:
            own = own_request(*_own_sweep(config))
            self._requests[own.name], self.default = own, own.name
            (self.jobs if own.is_experiment else self.plan)(own.name)

    def default_targets(self) -> list[str]:
        return self._files(self.default)

    @_exit_on_bad_input
    def targets(self, *names: str) -> list[str]:
        """Of studies that are asked for by name."""
        if self.default != DEFAULT_STUDY:
            raise InputError(
                f"--config changes no named study; leave it out, or put study={names[0]} in the overrides"
            )
        return [file for name in names for file in self._files(name)]

    @_once
    def _files(self, name: str) -> list[str]:
        """Every output, so that a missing one is made again."""
        folder, experiment = RESULTS / name, self._requests[name].is_experiment
        if not (folder / STUDY).exists() and not any(folder.glob(".archive-*")):
            for taken in (folder / file for file in (*FILES, *ANALYSIS_FILES) if (folder / file).exists()):
                raise InputError(
                    f"{taken}: no sweep made this, and one would replace it; move it, or use another name"
                )
        analysis = [file for file in ANALYSIS_FILES if not (experiment and file == SENSITIVITY)]
        files = [str(folder / file) for file in (*archive_files(experiment), *analysis)]
        return [*files, self.stamp(name, "archive"), self.stamp(name, "analysis")]

    def stamp(self, name: str, stage: str) -> str:
        experiment = self._requests[name].is_experiment
        if stage == "archive":
            work: Any = list(self.jobs(name)) if experiment else self.plan(name).digest()
            code = source_digest("analysis/metrics.py", "analysis/columns.py", "study/assemble.py")
        else:
            work = (self.experiment(name) if experiment else self.study(name)).model_dump_json()
            code = source_digest("analysis")
        return str(RESULTS / name / f".{stage}-{identifier([work, code])}")

    def pattern(self, experiments: bool) -> str:
        """Matches the names of the experiments, or of the other studies."""
        names = [name for name, request in self._requests.items() if request.is_experiment == experiments]
        return "|".join(map(re.escape, names)) or "(?!)"

    @_once
    def study(self, name: str) -> Study:
        return load_study(self._requests[name])

    @_once
    def plan(self, name: str) -> Plan:
        plan = plan_study(self.study(name), self._requests[name].overrides)
        warn(plan.warnings)
        return plan

    def first_runs(self, name: str) -> list[Run]:
        """One per kind of network, which between them load all the compiled code."""
        plan = self.plan(name)
        networks = plan.columns["network"]
        return [plan.runs[networks.index(network)] for network in dict.fromkeys(networks)]

    @_once
    def batches(self, name: str) -> dict[str, list[Run]]:
        """By digest. Runs are dealt out in turn, so that batches take about equally long."""
        runs = self.plan(name).runs
        size = min(max(len(runs) / BATCHES, MIN_BATCH_RUNS), MAX_BATCH_RUNS)
        count = min(len(runs), 2 * math.ceil(len(runs) / size / 2))
        batches = (runs[first::count] for first in range(count))
        return {identifier([run.cache_key for run in batch]): batch for batch in batches}

    @_once
    def experiment(self, name: str) -> Experiment:
        return load_experiment(self._requests[name])

    @_once
    def jobs(self, name: str) -> dict[str, Job]:
        """An experiment's, by digest."""
        code = [simulator_key(), source_digest("experiments", "validation")]
        return {identifier([job, code]): job for job in self.experiment(name).jobs()}


def _own_sweep(config: Mapping[str, Any]) -> tuple[str, list[str]]:
    for key in sorted(config.keys() - {"name", "overrides"}):
        hint = choices(key, ["name", "overrides"])
        raise InputError(f"--config: unknown key {key!r}; {hint}. Hydra keys go inside overrides='...'")
    if config.get("name") is None:
        raise InputError("--config: overrides need a name for their results, as in name=mine")
    if not isinstance(config["name"], str):
        raise InputError("name: Snakemake reads this name as a number or a list; start it with a letter")
    overrides = config.get("overrides") or []
    if isinstance(overrides, str):
        overrides = split_words(overrides)
    if not isinstance(overrides, list) or not all(isinstance(override, str) for override in overrides):
        raise InputError("overrides: expected KEY=VALUE words, with no space after a colon")
    return config["name"], overrides

"""What the Snakefile asks: which studies there are, and how their work falls into jobs."""

import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from dcep.analysis.spec import Study
from dcep.archive.schema import ANALYSIS_FILES, LOSSES, MANIFEST, SENSITIVITY
from dcep.core.files import identifier
from dcep.core.settings import choices
from dcep.errors import InputError, warn
from dcep.locations import OWN_CONFIG, RESULTS, ROOT
from dcep.study import failures
from dcep.study.assemble import archive_files, check_free_for_study
from dcep.study.batches import make_batches
from dcep.study.cache import JobFiles, claim_results, new_runs
from dcep.study.definition import (
    NAME,
    NAME_RULE,
    Request,
    load_experiment,
    load_study,
    own_request,
    packaged_study_names,
    study_names,
)
from dcep.study.experiments.base import Experiment, Job
from dcep.study.overrides import split_words
from dcep.study.plan import Plan, Stage, current_stage, plan_study
from dcep.study.provenance import simulator_key, source_digest
from dcep.study.steps import exit_on_bad_input
from dcep.study.stopping import forget_provisional

T = TypeVar("T")

_ARCHIVING = ("archive", "analysis/metrics", "analysis/measures.py", "study/assemble.py", "study/metrics.py")


def _once(method: Callable[..., T]) -> Callable[..., T]:
    return cache(exit_on_bad_input()(method))


class Studies:
    """A study is planned when the job graph first asks for it, and so before any job starts."""

    @exit_on_bad_input()
    def __init__(self, workflow: Any) -> None:
        self.named = [name for name in study_names() if NAME.fullmatch(name)]
        self.papers = packaged_study_names()
        self._workflow = workflow
        self._requests = {name: Request(name, base=name) for name in self.named}
        self._own: str | None = None
        self.asked: list[str] = []  # those whose reports are targets
        self._tallies: dict[str, dict[Path, int]] = {}  # by study, with the runs of their batches
        self._stages: dict[tuple[str, str], Stage] = {}  # by study, and the key that jobs find the plan by
        # Snakemake would paste these into each cluster job's shell command, badly quoted. No job needs them.
        workflow.config_settings.config_args = []
        if workflow.is_main_process:
            odd = (name for name in study_names() if name not in self.named)
            warn(
                [
                    f"{OWN_CONFIG}/study/{name}.yaml is no target: its name may have {NAME_RULE}"
                    for name in odd
                ]
            )
        if workflow.config and workflow.is_main_process:
            own = own_request(*_own_sweep(workflow.config))
            self._requests[own.name], self._own = own, own.name
            self._jobs(own.name) if own.is_experiment else self._plan(own.name, None)

    @exit_on_bad_input()
    def default_targets(self, study: str) -> list[str]:
        """Of the sweep in --config, or else of `study`."""
        if not self._own and study not in self.named:
            raise InputError(f"Snakefile: there is no study {study!r}; {choices(study, self.named)}")
        return self._files(self._own or study)

    @exit_on_bad_input()
    def targets(self, *names: str) -> list[str]:
        """Of studies that are asked for by name."""
        if self._own:
            raise InputError(
                f"--config changes no named study; leave it out, or put study={names[0]} in the overrides"
            )
        return [file for name in names for file in self._files(name)]

    def pattern(self, experiments: bool) -> str:
        """Matches the names of the experiments, or of the other studies."""
        names = [name for name, request in self._requests.items() if request.is_experiment == experiments]
        return "|".join(map(re.escape, names)) or "(?!)"

    @_once
    def stamp(self, name: str, stage: str) -> str:
        """The file whose name is a digest of all that the archive, or the analysis, depends on."""
        experiment = self._requests[name].is_experiment
        if stage == "archive":
            work: Any = list(self._jobs(name)) if experiment else self._plan(name, None).digest()
            code = source_digest(*_ARCHIVING)
            if not experiment and self._plan(name, None).until:
                code = source_digest("archive", "analysis", "study")  # which decide on the seeds
            work = [work, failures.failure_count(name)]
        else:
            work, code = self._study(name).model_dump_json(), source_digest("archive", "analysis")
        self._save_for_jobs(name, "study", self._study(name))
        return str(RESULTS / name / f".{stage}-{identifier([work, code])}")

    @exit_on_bad_input()
    def next_look(self, name: str) -> str | None:
        """What must be assessed before the study's runs are known, if anything."""
        self._claim(name)
        stage = current_stage(name, partial(self._plan, name))
        self._stages.setdefault((name, stage.look.name if stage.look else "plan"), stage)
        if stage.look:
            self._renew_if_outdated(name)
        return stage.look.name if stage.look else None

    def _renew_if_outdated(self, name: str) -> None:
        """Snakemake takes the old outputs of a job that awaits a checkpoint for up to date."""
        stamp, manifest = Path(self.stamp(name, "archive")), RESULTS / name / MANIFEST
        if manifest.exists() and (not stamp.exists() or stamp.stat().st_mtime > manifest.stat().st_mtime):
            self._workflow.dag.forcefiles.add(str(manifest))

    @_once
    def batches(self, name: str, key: str = "plan") -> list[str]:
        """Their outcomes' files, for the runs of a look or of the final plan that are not cached."""
        plan, look = self._stages[name, key]
        self._save_for_jobs(name, key, plan)
        if plan.until and not look:
            print(f"{name}: {plan.warnings[0]}", file=sys.stderr)
        new = new_runs(plan.runs)
        print(f"{name}: {len(plan.runs):,} runs, {len(new):,} of them new", file=sys.stderr)
        if self._claim(name):  # a run that failed for an earlier look is not tried twice in one sweep
            failed = failures.failed_runs(name, plan)
            new = [run for run in new if run.id not in failed]
        batches = {
            identifier([run.cache_key for run in runs]): runs for runs in make_batches(new, self._slots())
        }
        for batch, runs in batches.items():
            self._save_for_jobs(name, batch, runs)
        tallies = {JobFiles(name).tally(batch): len(runs) for batch, runs in batches.items()}
        self._tallies = self._tallies | {
            name: self._tallies.get(name, {}) | tallies
        }  # another thread reads them
        return [str(JobFiles(name).outcome(batch)) for batch in batches]

    def kernel(self, name: str) -> list[str]:
        """The parts of it that the study's batches wait for."""
        return sorted({part for plan in self._plans(name) for part in plan.kernel})

    def runs_in(self, name: str) -> int:
        return max((len(plan.runs) for plan in self._plans(name)), default=0)

    def cores_for_each(self) -> int:
        """A share, so that no study's analysis waits for another's. Of a cluster's login node, one core."""
        return max(1, self._slots() // max(1, len(self.asked))) if self._workflow.local_exec else 1

    def _plans(self, name: str) -> list[Plan]:
        """So far. A cluster's job has none, and nothing to wait for."""
        return [stage.plan for (of, _), stage in self._stages.items() if of == name]

    def runs_done(self) -> dict[str, tuple[int, int]]:
        """By study: how many of its new runs have ended, and how many there are."""
        return {
            name: (sum(path.stat().st_size for path in tallies if path.exists()), sum(tallies.values()))
            for name, tallies in self._tallies.items()
        }

    @_once
    def measurements(self, name: str) -> list[str]:
        """The digests of an experiment's jobs."""
        self._save_for_jobs(name, "jobs", self._jobs(name))
        return list(self._jobs(name))

    def exit_if_runs_failed(self, archived: bool) -> None:
        """A failed run fails no job, so that the other runs get their archive and report."""
        latest = {name: stage.plan for (name, _), stage in self._stages.items()}
        failed = {name: runs for name, plan in latest.items() if (runs := failures.failed_runs(name, plan))}
        for name, runs in failed.items():
            print(failures.summary(name, latest[name], runs, archived), file=sys.stderr)
        if failed:
            raise SystemExit(1)

    @_once
    def _files(self, name: str) -> list[str]:
        """Every output, so that a missing one is made again."""
        folder, experiment = RESULTS / name, self._requests[name].is_experiment
        self.asked.append(name)
        analysis = [file for file in ANALYSIS_FILES if not (experiment and file in (SENSITIVITY, LOSSES))]
        files = [str(folder / file) for file in (*archive_files(experiment), *analysis)]
        return [*files, self.stamp(name, "archive"), self.stamp(name, "analysis")]

    @_once
    def _claim(self, name: str) -> bool:
        """Takes the study's folders if jobs are to run, and tells whether they are."""
        check_free_for_study(RESULTS / name)
        if self._workflow.executor_plugin is None or self._workflow.dryrun:
            return False
        if not self._workflow.local_exec:
            _check_paths_for_cluster()
        _lift_rate_limit(self._workflow.scheduling_settings)
        claim_results(name)
        JobFiles(name).clear()
        forget_provisional(name)
        return True

    def _save_for_jobs(self, name: str, key: str, value: Any) -> None:
        if self._claim(name):
            JobFiles(name).save(key, value)

    def _slots(self) -> int:
        """How many jobs may run at once."""
        limits = self._workflow.resource_settings
        return int((limits.cores if self._workflow.local_exec else limits.nodes) or 1)

    @_once
    def _study(self, name: str) -> Study | Experiment:
        request = self._requests[name]
        return load_experiment(request) if request.is_experiment else load_study(request)

    @_once
    def _plan(self, name: str, seeds: int | None) -> Plan:
        study = self._study(name)
        assert isinstance(study, Study)
        plan = plan_study(study, self._requests[name].overrides, seeds)
        if seeds is None:
            warn(plan.warnings)
        return plan

    @_once
    def _jobs(self, name: str) -> dict[str, Job]:
        """An experiment's, by digest."""
        experiment = self._study(name)
        assert isinstance(experiment, Experiment)
        code = [simulator_key(), source_digest("study/experiments", "sim/validation")]
        return {identifier([job, code]): job for job in experiment.jobs()}


def _lift_rate_limit(settings: Any) -> None:
    """Snakemake's default of 100 jobs a second, which no sweep needs; a user's lower one stays.

    Under any limit, each job that has ended wakes the scheduler once more in every second that follows.
    """
    if (limit := settings.max_jobs_per_timespan) and limit.max_jobs >= 100 * limit.timespan:
        settings.max_jobs_per_timespan = None


def _check_paths_for_cluster() -> None:
    """Snakemake writes them into each job's script: folders as Python literals, and Python's path bare."""
    for folder in map(str, (Path.cwd(), ROOT)):
        if repr(folder) != f"'{folder}'":
            raise InputError(f"{folder}: Snakemake cannot pass a path with ' or \\ to a cluster; rename it")
    if not re.fullmatch(r"[\w@%+=:,./-]+", sys.executable):
        raise InputError(f"{sys.executable}: for a cluster, install dcep in a path without spaces or quotes")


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

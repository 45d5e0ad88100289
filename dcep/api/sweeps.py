"""`dcep.sweep`, and its results."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis.reading import caveats
from dcep.analysis.results import failed_runs
from dcep.analysis.spec import same_value
from dcep.analysis.tables import cell
from dcep.analysis.wording import counted
from dcep.api import display
from dcep.api.kept import KeptRun, copy_run
from dcep.api.parts import Part, Passed, class_of, is_part, settings_of
from dcep.api.runs import Result
from dcep.api.values import Overrides, plain, sweep_words
from dcep.archive.reader import Archive
from dcep.core.parts import kind_of
from dcep.core.settings import choices
from dcep.core.sources import offered
from dcep.errors import InputError, first_warnings, warn
from dcep.locations import CACHE, RESULTS
from dcep.study import failures
from dcep.study.cache import JobFiles, cached_run
from dcep.study.definition import own_request
from dcep.study.launch import CORES, ERROR, STATE, run_snakemake, sweep_arguments
from dcep.study.options import value_at
from dcep.study.plan import Plan
from dcep.study.progress import Bar, State
from dcep.study.reading import summarise

MAX_SHOWN_ROWS = 30


def sweep(
    name: str,
    overrides: Overrides = (),
    cores: int | None = None,
    *,
    parts: Iterable[Part] = (),
    profile: str | None = None,
) -> "Sweep":
    """Runs a grid into results/NAME, as `dcep sweep` does; by default on all cores.

    In a dict, each list, tuple or range is an axis. Classes, instances and `parts` are as for `dcep.run`.
    If only some runs fail, that is a warning. Bad input raises InputError.
    """
    if cores is not None and (isinstance(cores, bool) or not hasattr(cores, "__index__") or cores < 1):
        raise InputError(f"cores: expected a whole number from 1, found {cores!r:.60}")
    if not isinstance(name, str):
        raise InputError(f"name: expected that of a folder in {RESULTS}, found {name!r:.60}")
    passed = Passed(parts)
    words = sweep_words(overrides, passed)
    request = own_request(name, words)
    with passed.handed_on(CACHE) as variables:  # there, as a cluster's nodes must see it
        _through_the_workflow(sweep_arguments(name, words, cores or CORES, profile), variables)
    return Sweep(name, None if request.is_experiment else JobFiles(name).load("plan"))


def _through_the_workflow(arguments: list[str], variables: dict[str, str]) -> None:
    errors: list[str] = []

    def hear(line: str) -> None:
        if line == STATE + "\n":
            bar.close()
        elif line.startswith(STATE):
            bar.show(State(*json.loads(line.removeprefix(STATE))))
        elif line.startswith(ERROR):
            errors.append(line.removeprefix(ERROR))
        elif errors:
            errors[-1] += line
        else:
            bar.say(line.removesuffix("\n"))

    with closing(Bar(sys.stderr)) as bar:
        succeeded = run_snakemake(arguments, hear, **variables)
    if succeeded or (errors and failures.ARCHIVED in errors[-1]):
        warn([error.strip() for error in errors])
    elif errors:
        raise InputError(errors[-1].strip())
    else:
        raise RuntimeError("the sweep's workflow was killed, or failed; .snakemake/log/ has its messages")


class Sweep:
    """A finished sweep. As a path, it is its folder."""

    name: str
    path: Path
    run_ids: list[str]  # of the runs that finished
    failures: pl.DataFrame  # the others, with their keys, `error`, and the `command` that repeats each
    warnings: list[str]

    def __init__(self, name: str, plan: Plan | None) -> None:
        self.name, self.path = name, (RESULTS / name).absolute()
        self._project, self._plan = Path.cwd(), plan
        archive = Archive(self.path)
        self._runs = archive.manifest["tables"]["runs"]
        self.run_ids = archive.summary("runs")["run_id"].to_list()
        self.failures = failed_runs(archive)
        self.warnings = list(caveats(archive, self.run_ids))

    def _archive(self) -> Archive:
        archive = Archive(self.path)
        if archive.manifest["tables"]["runs"] != self._runs:
            raise InputError(f"{self.path}: a later sweep has replaced this one; give each a name of its own")
        return archive

    def table(self, name: str) -> pl.LazyFrame:
        """One of its archive's. `dcep.read(sweep, name)` adds each run's keys."""
        return self._archive().table(name)

    def result(self, which: str | Mapping[str, Any] | None = None, /, **keys: Any) -> Result:
        """Of one run: by the start of its id, or by keys, as in `result(placement="optimal", seed=3)`."""
        if not self._plan:
            raise InputError(f"{self.path}: this kind of study keeps no log of its runs")
        keys = {**which, **keys} if isinstance(which, Mapping) else keys
        index = _index(self._plan, which if isinstance(which, str) else "", keys)
        kept = KeptRun(_of_one_run(self._plan, index))
        for error in self.failures.filter(run_id=kept.run.id)["error"]:
            raise InputError(error)
        with chdir(self._project), offered(self._plan.sources):  # the cache may have been emptied
            copy_run(cached_run(CACHE, kept.run), kept.file)
            return Result(kept)

    def __fspath__(self) -> str:
        return str(self._archive().source)

    def __str__(self) -> str:
        return str(self.path)

    def _counts(self) -> str:
        failed = self.failures["run_id"].n_unique()
        return counted(len(self.run_ids), "run") + f", and {failed:,} that failed" * bool(failed)

    def __repr__(self) -> str:
        return f"<Sweep {RESULTS / self.name}: {self._counts()}>"

    def _repr_html_(self) -> str:
        try:
            means = summarise(self, wide=True)
            rows = [means.columns, *(list(map(cell, row)) for row in means.head(MAX_SHOWN_ROWS).iter_rows())]
            cut = f", in the first {MAX_SHOWN_ROWS} of {means.height:,} rows" * (
                means.height > MAX_SHOWN_ROWS
            )
            shown = display.table(rows) + display.notes([f"Means over seeds, with 95 % intervals{cut}."])
        except InputError as error:
            shown = display.notes([str(error)])
        errors = [f"Failed: {error}" for error in self.failures["error"].unique(maintain_order=True)]
        notes = display.notes(first_warnings([*self.warnings, *errors]))
        return display.card(f"Sweep of {self._counts()}", str(RESULTS / self.name), shown, notes)


def _index(plan: Plan, start: str, keys: dict[str, Any]) -> int:
    for value in list(keys.values()):
        keys = settings_of(value) | keys
    wanted = {k: kind_of(class_of(v)) if is_part(v) else plain(v, k, Passed()) for k, v in keys.items()}
    fitting = [index for index, run in enumerate(plan.runs) if run.id.startswith(start)]
    for key, value in wanted.items():
        if key in plan.columns:
            text = json.dumps(value, sort_keys=True) if isinstance(value, list | dict) else value
            fitting = [index for index in fitting if same_value(plan.columns[key][index], text)]
        elif "." in key:
            fitting = [
                i for i in fitting if same_value(value_at(json.loads(plan.runs[i].config), key), value)
            ]
        else:
            raise InputError(f"{key}: unknown key; {choices(key, plan.columns)}")
    if len(fitting) == 1:
        return fitting[0]
    asked = " ".join([start, *(f"{key}={value}" for key, value in wanted.items())]).strip()
    differing = [key for key, values in plan.columns.items() if len({values[index] for index in fitting}) > 1]
    hint = f"; they differ in {', '.join(differing)}" * bool(differing)
    raise InputError(f"expected one run{f' with {asked}' * bool(asked)}, found {len(fitting):,}{hint}")


def _of_one_run(plan: Plan, index: int) -> Plan:
    run = plan.runs[index]
    members = [member for member in plan.members if member[0] == run.id]
    return replace(
        plan,
        runs=[run],
        points=[plan.points[index]],
        columns={key: [values[index]] for key, values in plan.columns.items()},
        members=members,
        swept={sweep: [] for _, sweep, _ in members},
        inputs={path: digest for path, digest in plan.inputs.items() if json.dumps(path) in run.config},
        sources=[source for source in plan.sources if source.digest in run.config],
    )

"""How the runs and claims of each kind of archive come about, so that they can be made again.

A config is only ever validated as plain data, and its `kind`s are looked up among the installed modules.
A plug-in is executed only to repeat a run, and only one that `trust` offers.
"""

import glob
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import create_model

from dcep.analysis.metrics import summary_tables
from dcep.archive.migration import identifying, migrated
from dcep.archive.pack import base_name
from dcep.archive.reader import Archive
from dcep.archive.runfile import Write, write_run
from dcep.archive.schema import RUN_TABLES, STUDY
from dcep.archive.writer import ArchiveWriter
from dcep.core.files import identifier
from dcep.core.parts import Component, part_class
from dcep.core.settings import Settings, validated
from dcep.errors import InputError
from dcep.net.backhaul.settings import Backhaul
from dcep.sim.broker_chain import BrokerChain, simulate_chain
from dcep.sim.config import RunConfig
from dcep.sim.run import checked, simulate
from dcep.study.experiments.base import Experiment
from dcep.study.options import PLUGGABLE
from dcep.study.verification.inputs import Inputs
from dcep.study.verification.trust import PlugIn, plug_ins_in, plug_ins_of

Run = dict[str, Any]  # a row of the table runs


class Reproducer(ABC):
    def __init__(self, archive: Archive, inputs: Inputs) -> None:
        self._archive = archive
        self._inputs = inputs

    @property
    def logged(self) -> bool:
        """Whether its runs have configs, and fill the tables of the log."""
        return True

    def run_id(self, stored: dict[str, Any]) -> str:
        return identifier(stored)

    def repeatable(self, run: Run) -> bool:
        return True

    def plug_ins(self, run: Run) -> list[PlugIn]:
        """Those that repeating it would execute."""
        return []

    @abstractmethod
    def repeat(self, run: Run, scratch: Path, writer: ArchiveWriter) -> None:
        """Writes tables that hold a run that is `repeatable`."""

    def judge(self, folder: Path) -> None:
        """Writes the claims of the archive in `folder`."""
        self._experiment().review(folder)

    def _experiment(self, **changes: Any) -> Experiment:
        plain = self._archive.json(STUDY) | changes
        try:
            return validated(part_class(Experiment, plain["kind"]), plain)  # type: ignore[type-abstract]
        except (InputError, ValueError) as error:
            raise InputError(f"{self._archive.source / STUDY}: {error}") from None


def _write_tables(run: Run, scratch: Path, writer: ArchiveWriter, simulation: Callable[[Write], Any]) -> None:
    write_run(scratch / "run.zip", simulation)
    (summary,) = writer.write_runs({run["run_id"]: scratch / "run.zip"}).values()
    writer.write_summary("runs", pl.DataFrame([run | {"digest": summary.digest}]))
    writer.write_summaries(summary_tables(writer.table))


class Sweep(Reproducer):
    """A study of configured runs, or a single one."""

    def run_id(self, stored: dict[str, Any]) -> str:
        """Today's code only says which of the keys name input files."""
        plain, identity = (read(stored, self._archive.version) for read in (migrated, identifying))
        for group, key, path in self._input_paths(plain):
            if path not in self._inputs.digests:
                raise InputError(f"{group}.{key}: the manifest has no digest of {path}")
            identity[group][key] = self._inputs.digests[path]
        return identifier(identity)

    def _input_paths(self, plain: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
        """A plug-in is not asked: its inputs are those of its settings that the manifest lists."""
        if not any(plug_ins_of(plain)):
            for group, part in validated(RunConfig, plain).readers().items():
                yield from _input_paths(group, part)
            return
        for group in filter(plain.get, (*PLUGGABLE, "backhaul")):
            if group in PLUGGABLE and any(plug_ins_in(group, plain[group])):
                paths = {key: path for key, path in plain[group].items() if key not in ("kind", "name")}
                yield from (
                    (group, key, path) for key, path in paths.items() if path in [*self._inputs.digests]
                )
            else:
                yield from _input_paths(
                    group, getattr(validated(_block(group), {group: plain[group]}), group)
                )

    def plug_ins(self, run: Run) -> list[PlugIn]:
        try:
            return list(dict.fromkeys(plug_ins_of(self._archive.config(run))))
        except InputError:  # which the check of configs reports
            return []

    def repeat(self, run: Run, scratch: Path, writer: ArchiveWriter) -> None:
        plain = self._archive.config(run)
        for group, key, path in list(self._input_paths(plain)):
            plain[group][key] = str(self._inputs.find(path))
        config = checked(plain)
        _write_tables(run, scratch, writer, partial(simulate, config))

    def judge(self, folder: Path) -> None:
        from dcep.analysis.claims import write_claims
        from dcep.analysis.results import Results

        write_claims(Results(folder))


@cache
def _block(group: str) -> type[Settings]:
    """A config of that group alone."""
    field: Any = RunConfig.model_fields[group].rebuild_annotation(), ...
    return create_model(group, __base__=Settings, **{group: field})


def _input_paths(group: str, part: Component | Backhaul) -> Iterator[tuple[str, str, str]]:
    # input_files() expands ~name, and fails if this machine has no such user.
    homes = {key: f"./{value}" for key, value in part if isinstance(value, str) and value[:1] == "~"}
    return ((group, key, getattr(part, key)) for key in part.model_copy(update=homes).input_files())


class BrokerChains(Reproducer):
    def repeat(self, run: Run, scratch: Path, writer: ArchiveWriter) -> None:
        chain = validated(BrokerChain, self._archive.config(run))
        _write_tables(run, scratch, writer, lambda write: {"cpu_s": simulate_chain(chain, write)})


class Ns3Cases(Reproducer):
    """Only dcep's side is repeated: an archive must not make us build or start ns-3."""

    @property
    def logged(self) -> bool:
        """A log must not escape its checks by passing for this kind."""
        return any(name in RUN_TABLES for name in self._archive.manifest["tables"])

    def repeatable(self, run: Run) -> bool:
        return run.get("simulator") == "dcep"

    def repeat(self, run: Run, scratch: Path, writer: ArchiveWriter) -> None:
        case = base_name(str(run.get("case")))
        folder = scratch / "cases" / case
        folder.mkdir(parents=True)
        (folder / "ns3.json").write_text('{"runs": {}}')
        for path in self._inputs.digests:
            if path.startswith(f"{case}/") and base_name(path) != "ns3.json":
                shutil.copyfile(self._inputs.find(path), folder / base_name(path))
        experiment = self._experiment(
            folder=str(folder.parent), cases=[glob.escape(case)], seeds=run.get("seed"), rerun_ns3=0
        )
        job = experiment.jobs()[0]
        experiment.measure(job, scratch / "measured", scratch / "tools")
        experiment.collect([(job, scratch / "measured")], writer)


_BY_KIND: dict[str | None, Callable[[Archive, Inputs], Reproducer]] = {
    None: Sweep,
    "scalability": BrokerChains,
    "ns3_validation": Ns3Cases,
}


def reproducer_of(archive: Archive, inputs: Inputs) -> Reproducer:
    kind = archive.description().get("kind")
    if kind not in list(_BY_KIND):  # it may be any JSON value
        raise InputError(f"{archive.source / STUDY}: kind: this dcep has no study of the kind {kind!r:.80}")
    return _BY_KIND[kind](archive, inputs)

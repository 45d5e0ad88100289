"""How the runs and claims of each kind of archive come about, so that they can be made again.

A config is only ever validated as plain data, and its `kind`s are looked up among the installed modules.
A plug-in is executed only to repeat a run, and never from an archive.
"""

import glob
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import ConfigDict, Field

from dcep.analysis.metrics import summary_tables
from dcep.analysis.selection import MAX_NESTING
from dcep.archive.migration import identifying, migrated
from dcep.archive.pack import base_name
from dcep.archive.reader import Archive
from dcep.archive.runfile import Write, write_run
from dcep.archive.schema import RUN_TABLES, STUDY
from dcep.archive.writer import ArchiveWriter
from dcep.cep.operators import Operator
from dcep.core.files import identifier
from dcep.core.settings import component_class, validated
from dcep.errors import InputError
from dcep.placement.base import Decision, Policy, View
from dcep.placement.guard import shown
from dcep.placement.plug_in_source import FOLDER, Source, source_of
from dcep.placement.plug_ins import DIGEST, built_by, is_packaged, packaged, plug_in
from dcep.sim.broker_chain import BrokerChain, simulate_chain
from dcep.sim.config import RunConfig
from dcep.sim.run import checked, simulate
from dcep.study.experiments.base import Experiment
from dcep.study.verification.inputs import Inputs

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

    def lacks(self, run: Run) -> list[str]:
        """What this machine would need to repeat a run that is `repeatable`."""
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
            return validated(component_class(Experiment, plain["kind"]), plain)  # type: ignore[type-abstract]
        except (InputError, ValueError) as error:
            raise InputError(f"{self._archive.source / STUDY}: {error}") from None


def _write_tables(run: Run, scratch: Path, writer: ArchiveWriter, simulation: Callable[[Write], Any]) -> None:
    write_run(scratch / "run.zip", simulation)
    (summary,) = writer.write_runs({run["run_id"]: scratch / "run.zip"}).values()
    writer.write_summary("runs", pl.DataFrame([run | {"digest": summary.digest}]))
    writer.write_summaries(summary_tables(writer.table))


class Sweep(Reproducer):
    """A study of configured runs, or a single one."""

    def __init__(self, archive: Archive, inputs: Inputs) -> None:
        super().__init__(archive, inputs)
        self._lack = cache(_lack)

    def run_id(self, stored: dict[str, Any]) -> str:
        """Today's code only says which of the keys name input files."""
        plain, identity = (read(stored, self._archive.version) for read in (migrated, identifying))
        with built_by(partial(_as_data, self._inputs.digests)):
            config = validated(RunConfig, plain)
        for group, key, path in _input_paths(config):
            if path not in self._inputs.digests:
                raise InputError(f"{group}.{key}: the manifest has no digest of {path}")
            identity[group][key] = self._inputs.digests[path]
        return identifier(identity)

    def lacks(self, run: Run) -> list[str]:
        try:
            named = _plug_ins_in(self._archive.config(run).get("placement"))
        except InputError:  # which the check of configs reports
            return []
        return [lack for kind, digest in dict.fromkeys(named) if (lack := self._lack(kind, digest))]

    def repeat(self, run: Run, scratch: Path, writer: ArchiveWriter) -> None:
        plain = self._archive.config(run)
        with built_by(_from_own_copy):
            for group, key, path in _input_paths(validated(RunConfig, plain)):
                plain[group][key] = str(self._inputs.find(path))
            config = checked(plain)
        _write_tables(run, scratch, writer, partial(simulate, config))

    def judge(self, folder: Path) -> None:
        from dcep.analysis.claims import write_claims
        from dcep.analysis.results import Results

        write_claims(Results(folder))


def _lack(kind: str, digest: str) -> str | None:
    try:
        _own_copy(kind, digest)
    except InputError as error:
        return str(error)
    return None


def _input_paths(config: RunConfig) -> Iterator[tuple[str, str, str]]:
    for group, part in config.components().items():
        # input_files() expands ~name, and fails if this machine has no such user.
        homes = {key: f"./{value}" for key, value in part if isinstance(value, str) and value[:1] == "~"}
        yield from ((group, key, getattr(part, key)) for key in part.model_copy(update=homes).input_files())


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


class _UnloadedPlugIn(Policy):
    """A plug-in's stored settings, which are enough for a run's id."""

    model_config = ConfigDict(extra="allow")

    source_digest: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
    _files: dict[str, Path] = {}

    def input_files(self) -> dict[str, Path]:
        return self._files

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        raise TypeError("only the plug-in itself places operators")


def _as_data(inputs: Collection[str], plain: dict[str, Any]) -> Policy:
    """`inputs` are the paths of the archive's input files."""
    if not _names_plug_in(plain):
        return packaged(plain)
    policy = _UnloadedPlugIn.model_validate(plain)
    paths = (policy.model_extra or {}).items()
    policy._files = {key: Path(path) for key, path in paths if isinstance(path, str) and path in inputs}
    return policy


def _from_own_copy(plain: dict[str, Any]) -> Policy:
    if not _names_plug_in(plain):
        return packaged(plain)
    return plug_in(_own_copy(plain["kind"], plain[DIGEST]), plain)


def _own_copy(kind: str, digest: str) -> Source:
    """Raises an InputError that says why this machine has none."""
    try:
        if not (source := source_of(kind)):
            raise InputError(f"it is neither in {FOLDER} nor installed")
        if any(map(_is_in_an_archive, source.files)):
            raise InputError(f"{shown(source.files[0])} lies in an archive, of which nothing is executed")
        if source.digest != digest:
            raise InputError(f"{shown(source.files[0])} has the digest {source.digest}")
    except InputError as error:
        raise InputError(f"the plug-in {kind:.80} with the source digest {digest:.80}: {error}") from None
    return source


def _plug_ins_in(plain: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The kind and digest of each plug-in in a stored placement."""
    if isinstance(plain, dict) and depth < MAX_NESTING:
        if _names_plug_in(plain):
            yield plain["kind"], plain[DIGEST]
        for value in plain.values():
            yield from _plug_ins_in(value, depth + 1)


def _names_plug_in(plain: dict[str, Any]) -> bool:
    return all(isinstance(plain.get(key), str) for key in ("kind", DIGEST)) and not is_packaged(plain["kind"])


def _is_in_an_archive(path: Path) -> bool:
    """In any, as the one that is being checked may be the zip that it was unpacked from."""
    return any(map(_is_an_archive, {*path.parents, *path.resolve().parents}))


def _is_an_archive(folder: Path) -> bool:
    try:
        Archive(folder)
    except (InputError, OSError):
        return False
    return True

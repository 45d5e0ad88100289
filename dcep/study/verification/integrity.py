"""Holds an archive's files to its manifest, and to each other."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import polars as pl
import pyarrow.parquet as pq

from dcep.analysis.selection import NOT_KEYS
from dcep.analysis.wording import counted, listing
from dcep.archive.digest import combined, frame_digest
from dcep.archive.migration import is_later_table
from dcep.archive.reader import PACKED, Archive, readable
from dcep.archive.runlog import RunDigest, run_digests
from dcep.archive.schema import FAILURES, RUN_TABLES, SUMMARY_TABLES, file_name
from dcep.errors import InputError
from dcep.study.options import value_at
from dcep.study.provenance import simulator_digest
from dcep.study.verification.inputs import Inputs, has_digest
from dcep.study.verification.reproducers import Reproducer


class Finding(NamedTuple):
    status: Literal["ok", "failed", "unchecked"]
    check: str
    detail: str


def guarded(archive: Archive, check: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A check fails by raising InputError, or by stumbling over the archive. The others go on."""
    try:
        with readable(archive.source):
            yield from findings
    except InputError as error:
        yield Finding("failed", check, str(error))


def by_this_simulator(archive: Archive) -> bool:
    """If so, the archive has no excuse for other tables, columns or config keys than ours."""
    return bool(archive.manifest["code"].get("simulator_digest") == simulator_digest())


class Tables:
    """Reads every row once, and remembers where each run's are."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        self.runs = archive.summary("runs")
        self.unreadable: list[str] = []
        self._order = {run_id: index for index, run_id in enumerate(self.runs["run_id"])}
        self._logs: dict[str, dict[str, tuple[int, RunDigest]]] = {}  # with the row at which each begins
        if len(self._order) < self.runs.height or None in self._order or not self._order:
            raise InputError(f"{archive.source / file_name('runs')}: expected runs, each with its own id")

    def of_runs(self, name: str, run_ids: list[str]) -> pl.LazyFrame:
        """The rows of runs that follow each other in `runs`, as they are stored."""
        if name not in self._logs:
            return self.archive.stored(name).filter(pl.col("run_id").is_in(run_ids))
        spans = [self._logs[name][run_id] for run_id in run_ids if run_id in self._logs[name]]
        return self.archive.stored(name).slice(spans[0][0] if spans else 0, sum(run.rows for _, run in spans))

    def rows_of(self, run_id: str) -> int:
        return sum(log[run_id][1].rows for log in self._logs.values() if run_id in log)

    def check(self, logged: bool) -> Iterator[Finding]:
        archive, failed = self.archive, False
        usual = [*RUN_TABLES, *SUMMARY_TABLES] if logged else []
        due = [name for name in usual if not is_later_table(name, archive.manifest)]
        lacking = [name for name in due if name not in archive.manifest["tables"]]
        for name in dict.fromkeys([*archive.names, "metrics", *lacking]):
            try:
                with readable(archive.source / file_name(name)):
                    intact = self._has_its_digest(name)
                fault = None if intact else f"{archive.source / file_name(name)}: does not match its digest"
            except InputError as error:
                self.unreadable.append(name)
                fault = str(error)
            if fault:
                failed = True
                yield Finding("failed", "tables", fault)
        if not failed:
            rows = counted(sum(archive.manifest["tables"][name]["rows"] for name in archive.names), "row")
            yield Finding(
                "ok", "tables", f"schemas, row counts and digests of {len(archive.names)}, with {rows}"
            )

    def _has_its_digest(self, name: str) -> bool:
        self.archive.files(name)  # which says why, if the manifest lacks it
        listed: str = self.archive.manifest["tables"][name]["digest"]
        if name in RUN_TABLES:
            return self._log_digest(name) == listed
        if name == FAILURES:
            failed = self.archive.summary(name)
            if not self._order.keys().isdisjoint(failed["run_id"]):
                raise InputError(f"{self.archive.source / file_name(name)}: lists a run that finished")
            return frame_digest(failed) == listed
        if name not in SUMMARY_TABLES:  # an experiment's or a later version's: a log, or a summary
            with suppress(InputError):
                if self._log_digest(name) == listed:
                    return True
            self._logs.pop(name, None)
        frame = self.archive.summary(name)
        ids, runs = frame["run_id"].to_list(), list(self._order)
        if not {"metrics": ids == runs, "sweeps": set(ids) == set(runs)}.get(name, set(ids) <= set(runs)):
            raise InputError(f"{self.archive.source / file_name(name)}: has other runs than the table runs")
        return frame_digest(frame) == listed

    def _log_digest(self, name: str) -> str:
        self._check_schema(name)
        log: dict[str, tuple[int, RunDigest]] = {}
        start, last = 0, -1
        for run in run_digests(self.archive, name):
            if (index := self._order.get(run.run_id, -1)) <= last:
                raise InputError(
                    f"{self.archive.source / file_name(name)}: from row {start:,}, "
                    "the runs are not those of the table runs, in its order"
                )
            log[run.run_id] = start, run
            start, last = start + run.rows, index
        self._logs[name] = log
        return combined((run.run_id, run.digest) for _, run in log.values())

    def _check_schema(self, name: str) -> None:
        """Other code may have logged more columns. Digests go by position, so the order matters."""
        schema = {"run_id": pl.String(), **RUN_TABLES.get(name, {})}
        exact = name in RUN_TABLES and by_this_simulator(self.archive)
        schemas = [
            pl.DataFrame(pq.read_schema(path).empty_table()).schema for path in self.archive.files(name)
        ]
        expected = list(schema.items())
        for found in schemas:
            known = [item for item in found.items() if exact or item[0] in schema]
            if known != expected or list(found) != list(schemas[0]):
                wrong = next(
                    (own for own, other in zip(expected, [*known, None], strict=False) if own != other), None
                )
                fault = f"expected the column {wrong[0]}, of {wrong[1]}" if wrong else "has a column too many"
                raise InputError(f"{self.archive.source / file_name(name)}: {fault}")

    def check_run_digests(self) -> Iterator[Finding]:
        if self.archive.left_out or self.unreadable:
            yield Finding("unchecked", "run digests", "the log is not all there")
            return
        digests = defaultdict(list)
        for name, log in sorted(self._logs.items()):
            for _, run in log.values():
                digests[run.run_id].append((name, run.digest))
        runs = self.runs.select("run_id", "digest").iter_rows()
        if wrong := [run_id for run_id, digest in runs if combined(digests[run_id]) != digest]:
            raise InputError(f"the rows do not match the digest of run {listing(wrong)}")
        yield Finding("ok", "run digests", f"of {counted(self.runs.height, 'run')}")


def check_configs(tables: Tables, reproducer: Reproducer) -> Iterator[Finding]:
    """A run's id, and the keys by which people choose runs, must be those of its config."""
    archive, unknown = tables.archive, []
    if not reproducer.logged:
        yield Finding("unchecked", "configs", "the ids and keys of this study's runs, except by a rerun")
        return
    for run in tables.runs.iter_rows(named=True):
        plain = archive.stored_config(run)
        for key in (key for key in run if key not in NOT_KEYS and key.partition(".")[0] in plain):
            if not _agrees(run[key], wanted := value_at(plain, key)):
                raise InputError(f"run {run['run_id']}: {key} is {run[key]!r}, but {wanted!r} in its config")
        try:
            run_id = reproducer.run_id(plain)
        except InputError as error:
            if by_this_simulator(archive):
                raise InputError(f"run {run['run_id']}: {error}") from None
            unknown.append(error)
            continue
        if run_id != run["run_id"]:
            raise InputError(f"run {run['run_id']}: its config and inputs have the id {run_id}")
    if unknown:
        ids = f"the ids of {counted(len(unknown), 'run')}"
        yield Finding("unchecked", "configs", f"{ids} that this dcep cannot build ({unknown[0]})")
    if known := tables.runs.height - len(unknown):
        yield Finding("ok", "configs", f"the ids and listed keys of {counted(known, 'run')}")


def _agrees(listed: Any, value: Any) -> bool:
    """A column holds lists as JSON, and is text if its values are of several types."""
    if listed == value or (listed == float("inf") and value == "inf"):
        return True
    try:
        return isinstance(listed, str) and json.loads(listed) == value
    except (ValueError, RecursionError):
        return False


def check_files(archive: Archive, inputs: Inputs) -> Iterator[Finding]:
    """Those that were packed beside the tables."""
    packed = [path for path in inputs.digests if inputs.packed(path).exists()]
    others = archive.manifest.get(PACKED, {}).get("files", {})
    digests = [*((inputs.member(path), inputs.digests[path]) for path in packed), *others.items()]
    wrong = [name for name, digest in digests if not has_digest(archive.path(name), digest)]
    for name in wrong:
        yield Finding("failed", "files", f"{archive.source / name}: is missing, or does not match its digest")
    if digests and not wrong:
        files = f"{counted(len(packed), 'input')} and {counted(len(others), 'other file')}"
        yield Finding("ok", "files", f"digests of {files}")
    if absent := [path for path in inputs.digests if path not in packed]:
        yield Finding("unchecked", "inputs", f"not packed: {listing(absent, 3)}")

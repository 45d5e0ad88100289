"""Reads an archive, from a folder or a zip, as data only, and holds its manifest to the expected shape."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict, Field, model_validator

from dcep.archive.migration import is_later_table, migrated
from dcep.archive.schema import FORMAT_VERSION, MANIFEST, MESSAGES, RUN_TABLES, STUDY, TIMINGS, file_name
from dcep.archive.windows import WINDOWS, spelled_out
from dcep.archive.zipped import opened
from dcep.core.settings import Settings, choices, validated
from dcep.errors import InputError

MAX_TEXT_BYTES = 2**28
MAX_SUMMARY_CELLS = 100_000_000  # a few bytes of Parquet can hold any number of rows
PACKED = "packed"  # the key that `dcep pack` adds
METRICS = "metrics"  # the key that describes the plug-ins' columns of that table
METRIC_NAME = r"^[A-Za-z][A-Za-z0-9_]{0,63}$"
MAX_LABEL = 80

_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
_TableName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
# It cannot leave the archive's folder.
_FileName = Annotated[str, Field(pattern=r"^[^./\\\x00][^/\\\x00]*(/[^./\\\x00][^/\\\x00]*)*$")]


class _Table(BaseModel):
    rows: Annotated[int, Field(strict=True, ge=0)]
    digest: _Digest


class _Packed(BaseModel):
    left_out: list[_TableName]
    files: dict[_FileName, _Digest]


class _PlugIn(BaseModel):
    group: _TableName
    kind: str
    digest: str
    main: str
    attribute: str | None
    modules: dict[str, Annotated[str, Field(pattern=r"^plug_ins(/[^./\\\x00][^/\\\x00]*)+\.py$")]]


class _Metric(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    label: Annotated[str, Field(min_length=1, max_length=MAX_LABEL)]
    lower: float | None
    upper: float | None
    cost: bool
    digest: str
    failures: int

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.lower is not None and self.upper is not None and self.lower >= self.upper:
            raise ValueError("expected `lower` below `upper`")
        return self


class _Manifest(Settings):
    model_config = ConfigDict(extra="ignore")

    code: dict[str, Any]
    dependencies: dict[str, Any]
    inputs: dict[str, _Digest]
    warnings: list[str] = []
    swept: dict[str, list[str]] = {}
    tables: dict[_TableName, _Table]
    plug_ins: list[_PlugIn] = []
    metrics: dict[Annotated[str, Field(pattern=METRIC_NAME)], _Metric] = {}
    packed: _Packed = _Packed(left_out=[], files={})


def _json_object(text: str | bytes | None, shown: object) -> dict[str, Any]:
    try:
        plain = json.loads(text or "")
        json.dumps(plain, ensure_ascii=False).encode()  # half a surrogate pair is valid JSON, but no text
    except json.JSONDecodeError as error:
        raise InputError(f"{shown}:{error.lineno}: not complete JSON: {error.msg}") from None
    except (ValueError, RecursionError):
        plain = None
    if not isinstance(plain, dict):
        raise InputError(f"{shown}: expected a JSON object")
    return plain


def _check_manifest(manifest: dict[str, Any], shown: Path) -> None:
    version = manifest.get("format_version")
    if type(version) is not int or version < 1:
        raise InputError(f"{shown}: format_version: expected a whole number from 1, as in a dcep archive")
    if version > FORMAT_VERSION:
        raise InputError(
            f"{shown}: format version {version} needs a newer dcep; this one reads {FORMAT_VERSION}"
        )
    try:
        validated(_Manifest, manifest)
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
    for name in (name for name in ("runs", "metrics") if name not in manifest["tables"]):
        raise InputError(f"{shown}: tables.{name}: is missing")


@contextmanager
def readable(source: object) -> Iterator[None]:
    """Damage may show only when a table's rows are read."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the system's, not Arrow's
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"{source}: cut off, damaged or not as dcep writes it ({cause:.200})") from None


def _files(path: Path, shown: Path) -> list[Path]:
    files = sorted(path.glob("[!.]*.parquet")) if path.name == MESSAGES else [path]
    if not files or not all(file.is_file() for file in files):
        raise InputError(f"{shown}: the table is missing")
    return [file.absolute() for file in files]


def scan_files(files: list[Path]) -> pl.LazyFrame:
    # A folder's name is text: neither a pattern nor a Hive partition.
    return pl.scan_parquet(files, glob=False, hive_partitioning=False)


def scan(folder: Path, table: str) -> pl.LazyFrame:
    """For an archive that is still being written."""
    return scan_files(_files(folder / file_name(table), folder / file_name(table)))


class Archive:
    """Reads an archive, from a folder or a zip, as data only."""

    def __init__(self, source: str | Path) -> None:
        self.source = Path(source)
        if not self.source.is_dir() and not self.source.is_file():
            raise InputError(f"{self.source}: expected the folder or zip of a complete dcep archive")
        self._zipped = opened(self.source) if self.source.is_file() else None
        self._checked: dict[str, list[Path]] = {}
        self.manifest = self.json(MANIFEST)
        _check_manifest(self.manifest, self.source / MANIFEST)
        self.version: int = self.manifest["format_version"]
        self.left_out: list[str] = self.manifest.get(PACKED, {}).get("left_out", [])
        self.names = [name for name in self.manifest["tables"] if name not in self.left_out]

    @property
    def folder(self) -> Path:
        """Where all its files are. Of a zip, that is a temporary copy."""
        return self.path("")

    def path(self, name: str) -> Path:
        """Of a file or folder that it may have. Only that much of a zip is unpacked."""
        if self._zipped is None:
            return self.source / name
        self._zipped.unpack(name)
        return self._zipped.folder / name

    def files(self, name: str) -> list[Path]:
        """A table's, which are whole and have as many rows as the manifest says."""
        if name not in self._checked:
            shown = self.source / file_name(name)
            if name in self.left_out or (self.left_out and is_later_table(name, self.manifest)):
                raise InputError(f"{self.source}: was packed as a summary, without the table {name}")
            if name not in self.names:
                raise InputError(f"{self.source}: has no table {name!r}; {choices(name, self.names)}")
            files = _files(self.path(file_name(name)), shown)
            with readable(shown):
                rows = sum(pq.read_metadata(file).num_rows for file in files)
            if rows != (listed := self.rows(name)):
                raise InputError(f"{shown}: has {rows:,} rows, and the manifest says {listed:,}")
            self._checked[name] = files
        return self._checked[name]

    def table(self, name: str) -> pl.LazyFrame:
        """One that its format version did not have yet is empty."""
        return spelled_out(self.stored, name) if self.rows(WINDOWS) else self.stored(name)

    def stored(self, name: str) -> pl.LazyFrame:
        """With null for the lists that the table `windows` stands for."""
        if is_later_table(name, self.manifest) and MESSAGES in self.names:
            return pl.LazyFrame(schema={"run_id": pl.String, **RUN_TABLES[name]})
        return scan_files(self.files(name))

    def rows(self, name: str) -> int:
        return int(self.manifest["tables"].get(name, {"rows": 0})["rows"])

    def summary(self, name: str) -> pl.DataFrame:
        """One of the tables that are small enough to hold."""
        table, shown = self.table(name), self.source / file_name(name)
        with readable(shown):
            schema = table.collect_schema()
            if schema.get("run_id") != pl.String:
                raise InputError(f"{shown}: expected a column run_id, of text")
            if self.rows(name) * len(schema) > MAX_SUMMARY_CELLS:
                raise InputError(f"{shown}: has more than the limit of {MAX_SUMMARY_CELLS:,} values")
            return table.collect()

    def content(self, name: str) -> bytes:
        """Of one of its small files."""
        path, shown = self.path(name), self.source / name
        if not path.is_file():  # a pipe would never end
            raise InputError(f"{shown}: is missing; expected a complete dcep archive")
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{shown}: larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
        return path.read_bytes()

    def json(self, name: str) -> dict[str, Any]:
        plain = _json_object(self.content(name), self.source / name)
        return migrated(plain, self.version) if name == STUDY else plain

    def description(self) -> dict[str, Any]:
        """Of its study; empty for a single run."""
        return self.json(STUDY) if self.path(STUDY).exists() else {}

    def config(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """Of a row of the table runs, in today's keys."""
        return migrated(self.stored_config(run), self.version)

    def stored_config(self, run: Mapping[str, Any]) -> dict[str, Any]:
        """As it was written, which is what the run's id stands for."""
        text = run.get("config")
        shown = f"{self.source / file_name('runs')}: the config of run {run['run_id']}"
        return _json_object(text if isinstance(text, str) else None, shown)

    def csv(self, name: str, **options: Any) -> pl.DataFrame:
        with readable(self.source / name):
            return pl.read_csv(self.content(name), **options)

    def timings(self) -> pl.DataFrame:
        return self.csv(TIMINGS, schema_overrides={"run_id": pl.String})

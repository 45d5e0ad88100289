"""Reads an archive, as data only."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from dcep.archive.schema import FORMAT_VERSION, MANIFEST, MESSAGES, TIMINGS, file_name
from dcep.errors import InputError


def scan(folder: Path, table: str) -> pl.LazyFrame:
    path = folder / file_name(table)
    files = sorted(path.glob("*.parquet")) if table == MESSAGES else [path]
    if not files or not files[0].is_file():
        raise InputError(f"{path}: the table is missing")
    # A folder's name is text: neither a pattern nor a Hive partition.
    return pl.scan_parquet([file.absolute() for file in files], glob=False, hive_partitioning=False)


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    try:
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        newer = manifest["format_version"] > FORMAT_VERSION
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(f"{path}: expected the manifest of a complete dcep archive") from None
    if newer:
        raise InputError(f"{path}: format version {manifest['format_version']} needs a newer dcep")
    return manifest


class Archive:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.manifest = read_manifest(self.folder)

    def table(self, name: str) -> pl.LazyFrame:
        return scan(self.folder, name)

    def timings(self) -> pl.DataFrame:
        return pl.read_csv((self.folder / TIMINGS).read_bytes(), schema_overrides={"run_id": pl.String})

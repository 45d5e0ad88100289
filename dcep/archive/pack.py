"""Puts an archive and its input files into one zip, or into a folder of their own."""

import hashlib
import json
import shutil
import stat
import zipfile
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path, PureWindowsPath

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from dcep.archive.digest import frame_digest
from dcep.archive.plug_ins import source_members, stored_sources
from dcep.archive.reader import PACKED, Archive
from dcep.archive.runlog import run_digests
from dcep.archive.schema import (
    ANALYSIS_FILES,
    FIGURES,
    LOSSES,
    MANIFEST,
    REPORT,
    RUN_TABLES,
    SUMMARY_TABLES,
    TIMINGS,
    file_name,
)
from dcep.core.files import atomic
from dcep.errors import InputError

Members = dict[str, Path | bytes]

_LOG = RUN_TABLES.keys() - {"phases"}  # a mean lifetime needs to know when each run ended
_COMPRESSED = (".parquet", ".png", ".gz")

CONDITIONS = "conditions"  # the table that stands for the log in a summary
_SMALL = (*SUMMARY_TABLES, CONDITIONS, "phases")

# The columns are fixed, so that the digests of different versions can be compared.
_CONDITION_SOURCES = {
    "movement": ("trajectories", ["node", "time_ns", "x_m", "y_m"]),
    "links": ("links", ["a", "b", "up_ns", "down_ns"]),
    "readings": ("readings", ["time_ns", "node", "stream", "value"]),
    "expected_events": ("expected", ["query_id", "start_ns", "end_ns", "readings"]),
    "sinks": ("queries", ["query_id", "sink"]),
    "raised_events": ("publications", ["time_ns", "producer", "subject", "content"]),
    "due_deliveries": ("due", ["publication_id", "subscription_id"]),
}
_DIGEST_LENGTH = 16


def pack(
    archive: Archive,
    out: Path,
    logs: bool = True,
    figures: bool = True,
    inputs: Iterable[tuple[str, Path]] = (),
    plug_ins: bool = True,
    lean: bool = False,
) -> None:
    """`out` is a zip if it is named so, and else a folder. `inputs` are files, by their names in the pack.

    A `lean` summary also does without the metrics by query, the runs' digests and the timings.
    """
    _check_replaceable(archive, out)
    tables = {name: dict(entry) for name, entry in archive.manifest["tables"].items()}
    unwanted = {*archive.left_out, *(() if logs else _LOG), *(["query_metrics"] if lean else ())}
    left_out = [name for name in tables if name in unwanted]
    members: Members = {}
    for name in (name for name in tables if name not in left_out):
        members |= _own(archive, archive.files(name))
    if not logs:  # what is left is small enough to pack hard
        for name in (name for name in _SMALL if name in tables and name not in left_out):
            frame = archive.summary(name)
            # The digest of an edited table must go on showing that.
            if lean and name == "runs" and frame_digest(frame) == tables[name]["digest"]:
                frame = frame.drop("digest", strict=False)
                tables[name]["digest"] = frame_digest(frame)
            members[file_name(name)] = _tight(frame)
    if left_out and CONDITIONS not in tables:
        members[file_name(CONDITIONS)] = _tight(frame := conditions(archive))
        tables[CONDITIONS] = {"rows": frame.height, "digest": frame_digest(frame)}
    names = [name for name in (TIMINGS, *ANALYSIS_FILES) if figures or name not in (FIGURES, LOSSES, REPORT)]
    names = [name for name in names if not (lean and name == TIMINGS)]
    others = _own(archive, [file for name in names for file in _files_at(archive.path(name))])
    members |= others | dict(inputs)
    if plug_ins and stored_sources(archive):
        members |= _own(archive, [archive.path(name) for name in source_members(archive)])
    # Packing again must not bless a file that was edited since the first time.
    earlier = archive.manifest.get(PACKED, {}).get("files", {})
    digests = {name: earlier.get(name) or _sha256(path) for name, path in others.items()}
    manifest = archive.manifest | {"tables": tables, PACKED: {"left_out": left_out, "files": digests}}
    members[MANIFEST] = (json.dumps(manifest, indent=1) + "\n").encode()
    with atomic(out) as partial:
        (_write_zip if out.suffix.lower() == ".zip" else _write_folder)(members, partial)
        try:
            Archive(partial)
        except InputError as error:
            raise InputError(f"{error}, so nobody could open it".replace(str(partial), str(out))) from None


def input_member(path: str, digest: str) -> str:
    """An input's place in a pack. It keeps its name, which can be a node's label."""
    return f"inputs/{digest}/{base_name(path)}"


def base_name(path: str) -> str:
    """Whichever system the path is from."""
    name = PureWindowsPath(path).name
    return "input" if name in ("", "..") or "\0" in name else name


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _check_replaceable(archive: Archive, out: Path) -> None:
    source, target = archive.source.resolve(), out.resolve()
    if target.is_relative_to(source) or source.is_relative_to(target):
        raise InputError(f"{out}: would replace the archive, or lie in it; choose another --out")
    if out.exists() and not _is_a_pack(out):
        raise InputError(f"{out}: exists, and only an earlier pack is ever replaced; choose another --out")


def _is_a_pack(path: Path) -> bool:
    """With nothing of anybody's own added to it."""
    try:
        earlier = Archive(path)
    except InputError:
        return False
    if PACKED not in earlier.manifest:
        return False
    own = [
        MANIFEST,
        *map(file_name, earlier.names),
        *earlier.manifest[PACKED]["files"],
        *source_members(earlier),
    ]
    own += (input_member(path, digest) for path, digest in earlier.manifest["inputs"].items())
    files = [file for file in path.rglob("*") if not file.is_dir()]
    return all(any(file.is_relative_to(path / name) for name in own) for file in files)


def _files_at(path: Path) -> list[Path]:
    found = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file()]


def _own(archive: Archive, files: Sequence[Path]) -> dict[str, Path]:
    """By their names in the archive. A link out of it could slip any file of this machine into the pack."""
    root, named = archive.path(MANIFEST).parent.absolute(), {}
    for file in files:
        name = file.absolute().relative_to(root).as_posix()
        if not file.resolve().is_relative_to(root.resolve()):
            raise InputError(f"{archive.source / name}: is a link to something outside the archive")
        named[name] = file
    return named


def _tight(frame: pl.DataFrame) -> bytes:
    """Each column in the encoding that packs it smallest."""
    table = frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    encodings = {
        name: min(_encodings(dtype), key=lambda each: len(_parquet(table.select([name]), {name: each}, 3)))
        for name, dtype in frame.schema.items()
    }
    return _parquet(table, encodings, 19)


def _encodings(dtype: pl.DataType) -> list[str | None]:
    """None is a dictionary. Older readers can split the bytes only of floats."""
    if dtype == pl.String:
        return ["PLAIN", None, "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
    if dtype.is_float() or dtype.is_integer():
        return ["PLAIN", None, "BYTE_STREAM_SPLIT" if dtype.is_float() else "DELTA_BINARY_PACKED"]
    return [None]


def _parquet(table: pa.Table, encodings: dict[str, str | None], level: int) -> bytes:
    pq.write_table(
        table,
        file := BytesIO(),
        compression="zstd",
        compression_level=level,
        use_dictionary=[name for name, each in encodings.items() if not each],
        column_encoding={name: each for name, each in encodings.items() if each},
        data_page_size=2**26,
        store_schema=False,
        write_statistics=False,
    )
    return file.getvalue()


def _write_zip(members: Members, path: Path) -> None:
    """Without dates, so that the same archive gives the same file."""
    with zipfile.ZipFile(path, "w") as file:
        for name, content in members.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | 0o644) << 16
            member.compress_type = zipfile.ZIP_STORED if name.endswith(_COMPRESSED) else zipfile.ZIP_DEFLATED
            if isinstance(content, bytes):
                file.writestr(member, content)
            else:
                member.file_size = content.stat().st_size  # tells whether it needs ZIP64
                with content.open("rb") as source, file.open(member, "w") as target:
                    shutil.copyfileobj(source, target)


def _write_folder(members: Members, folder: Path) -> None:
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            shutil.copyfile(content, folder / name)


def conditions(archive: Archive) -> pl.DataFrame:
    """Digests of what each run was exposed to, whatever its policy did. A fair pair of runs has the same."""
    if archive.left_out and CONDITIONS in archive.names:
        return archive.summary(CONDITIONS)
    frame = archive.summary("runs").select("run_id")
    for name, (table, columns) in _CONDITION_SOURCES.items():
        if table in archive.names:
            digests = {
                run.run_id: run.digest[:_DIGEST_LENGTH] for run in run_digests(archive, table, columns)
            }
            values = [digests.get(run_id, "") for run_id in frame["run_id"]]
            frame = frame.with_columns(pl.Series(name, values, pl.String))
    return frame

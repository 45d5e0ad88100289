"""Reads text files as people save them."""

import gzip
import hashlib
import io
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from dcep.core.units import MAX_NODES
from dcep.errors import InputError

MAX_UNPACKED_BYTES = 2**31
MAX_LINE_CHARACTERS = 1_000_000
MAX_TITLE_LINES = 100

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_DATA = re.compile(r"\.|readme|licen[cs]e|(thumbs\.db|desktop\.ini|_cabs\.txt)$", re.IGNORECASE)


@contextmanager
def unpacked(path: Path) -> Iterator[gzip.GzipFile | io.BufferedReader]:
    """The file's bytes, gzipped or not. The caller holds it to MAX_UNPACKED_BYTES."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: expected a file")
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def opened(path: Path) -> Iterator[io.TextIOWrapper]:
    """The same, as text."""
    import chardet

    with unpacked(path) as stream:
        encoding = chardet.detect(stream.read(2**20), max_bytes=2**20, include_encodings=_ENCODINGS)[
            "encoding"
        ]
        stream.seek(0)
        yield io.TextIOWrapper(stream, "utf-8" if encoding in (None, "ascii") else encoding, "replace")


def check_size(path: Path, size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB, unpacked")


def read_text(path: Path) -> str:
    pieces: list[str] = []
    with opened(path) as text:
        while piece := text.read(2**24):
            pieces.append(piece)
            check_size(path, sum(map(len, pieces)))
    return "".join(pieces)


def numbered_lines(
    path: Path, max_characters: int = MAX_LINE_CHARACTERS, edges: str | None = None
) -> Iterator[tuple[int, str]]:
    """From 1, stripped of white space, or else of the characters in `edges`."""
    with opened(path) as text:
        size = 0
        for number, line in enumerate(iter(lambda: text.readline(max_characters), ""), start=1):
            if len(line) == max_characters:
                raise InputError(f"{path}:{number}: line is longer than {max_characters:,} characters")
            check_size(path, size := size + len(line))
            yield number, line.strip(edges).lstrip("\ufeff")


def files_in(folder: Path) -> list[Path]:
    """At any depth, in a fixed order, less hidden ones, notes and Cabspotting's index."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in names if not _NOT_DATA.match(name)]
        if len(found) > MAX_NODES:
            raise InputError(f"{folder}: more than the limit of {MAX_NODES:,} files")
    check_size(folder, sum(path.stat().st_size for path in found))
    if not found:
        raise InputError(f"{folder}: the folder has no files")
    return sorted(found)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, computed once for all the runs that read it; or of a folder's files."""
    try:
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return _digest(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not stat.S_ISDIR(status.st_mode):
        raise InputError(f"{path}: expected a file")
    listing = "".join(f"{file.relative_to(path).as_posix()} {file_digest(file)}\n" for file in files_in(path))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


@cache
def _digest(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

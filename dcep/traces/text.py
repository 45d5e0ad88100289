"""Reads text files as people save them."""

import codecs
import gzip
import hashlib
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from dcep.errors import InputError
from dcep.units import MAX_NODES

MAX_UNPACKED_BYTES = 2**31
MAX_LINE_CHARACTERS = 1_000_000

UNSIGNED_NUMBER = re.compile(r"\+?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[+-]?[0-9]{1,3})?", re.IGNORECASE)
MAYBE_THOUSANDS = re.compile(r"[1-9][0-9]{0,2},[0-9]{3}")

_NOT_DATA = re.compile(r"\.|readme|licen[cs]e|thumbs\.db$|desktop\.ini$", re.IGNORECASE)


def encoding_of(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) == 4 and head.count(0) == 2:  # UTF-16 without a mark: every other byte of ASCII is zero
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """The file's bytes, gzipped or not. The caller holds them to MAX_UNPACKED_BYTES."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: expected a file")
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def decoded(stream: io.BufferedReader | gzip.GzipFile) -> io.TextIOWrapper:
    """Bytes that are not of the encoding become U+FFFD: of a legacy code page, ASCII is all that matters."""
    return io.TextIOWrapper(stream, encoding=encoding_of(stream.peek(4)[:4]), errors="replace")


def first_lines(path: Path) -> tuple[bytes, list[str]]:
    """The first bytes, and the lines of `Head`."""
    with unpacked(path) as stream:
        magic, text, size = stream.peek(8)[:8], decoded(stream), 0
        lines: list[str] = []
        while len(lines) < 1000 and size < 4_000_000 and (line := text.readline(4_000_000)):
            size += len(line)
            if line := line.strip().lstrip("\ufeff"):
                lines.append(line[:2000])
        return magic, lines


def numbered_lines(path: Path, max_characters: int = MAX_LINE_CHARACTERS) -> Iterator[tuple[int, str]]:
    """Stripped lines from 1, whatever the Unicode encoding and line ending, gzipped or not."""
    with unpacked(path) as stream:
        text, size = decoded(stream), 0
        for number, line in enumerate(iter(lambda: text.readline(max_characters), ""), start=1):
            size += len(line)
            if len(line) == max_characters:
                raise InputError(f"{path}:{number}: line is longer than {max_characters:,} characters")
            if size > MAX_UNPACKED_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            yield number, line.strip().lstrip("\ufeff")


def files_in(folder: Path) -> list[Path]:
    """At any depth, in a fixed order, less hidden ones and notes."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in names if not _NOT_DATA.match(name)]
        if len(found) > MAX_NODES:
            raise InputError(f"{folder}: more than the limit of {MAX_NODES:,} files")
    if sum(path.stat().st_size for path in found) > MAX_UNPACKED_BYTES:
        raise InputError(f"{folder}: its files are larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
    if not found:
        raise InputError(f"{folder}: the folder has no files")
    return sorted(found)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, computed once for all the runs that read it; or of a folder's files."""
    if path.is_dir():
        listing = "".join(
            f"{file.relative_to(path).as_posix()} {file_digest(file)}\n" for file in files_in(path)
        )
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    try:
        status = path.stat()
        if not path.is_file():
            raise InputError(f"{path}: expected a file")
        return _digest(path.resolve(), status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


@cache
def _digest(path: Path, size: int, changed_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

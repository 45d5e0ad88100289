"""Reads text files as people save them."""

import codecs
import gzip
import hashlib
import io
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dcep.errors import InputError

MAX_UNPACKED_BYTES = 2**31
MAX_LINE_CHARACTERS = 1_000_000


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if len(head) == 4 and head.count(0) == 2:  # UTF-16 without a mark: every other byte of ASCII is zero
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Stripped lines from 1, whatever the Unicode encoding and line ending, gzipped or not."""
    try:
        with path.open("rb") as file:
            packed = file.peek(2)[:2] == b"\x1f\x8b"
            stream = gzip.GzipFile(fileobj=file) if packed else file
            # Bytes of a legacy code page can only stand in comments, so they need not be understood.
            text = io.TextIOWrapper(stream, encoding=_encoding(stream.peek(4)[:4]), errors="replace")
            size = 0
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), start=1):
                size += len(line)
                if len(line) == MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{path}:{number}: line is longer than {MAX_LINE_CHARACTERS:,} characters"
                    )
                if size > MAX_UNPACKED_BYTES:
                    raise InputError(f"{path}: larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
                yield number, line.strip().lstrip("\ufeff")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes, computed once for all the runs that read it."""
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

"""Unpacks a stranger's zip of an archive, a table at a time, into a temporary folder."""

import atexit
import shutil
import stat
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath

from dcep.archive.schema import MANIFEST
from dcep.core.files import atomic
from dcep.errors import InputError

# Parquet hardly compresses any further, so only a bomb unpacks to more than both of these.
FREE_BYTES = 2**30
MAX_EXPANSION = 100
MAX_MEMBERS = 200_000


class Zipped:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._reading():
            self._file = zipfile.ZipFile(path)  # stays open, so that replacing the file cannot mix two
        atexit.register(self._file.close)
        self._waiting = self._under_root(self._checked_members())
        # Lazy frames outlive their archive, so its files must too.
        self.folder = Path(tempfile.mkdtemp(prefix="dcep-"))
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)

    def unpack(self, name: str) -> None:
        """A file, or all that is in a folder; "" is the whole archive."""
        inside = f"{name}/" if name else ""
        for member in [member for member in self._waiting if member == name or member.startswith(inside)]:
            with (
                self._reading(),
                atomic(self.folder / member) as partial,
                self._file.open(self._waiting[member]) as source,
                partial.open("wb") as target,
            ):
                shutil.copyfileobj(source, target)  # zipfile stops at the size that the member declares
            del self._waiting[member]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
            raise InputError(f"{self._path}: cut off, damaged or not a zip ({error})") from None
        except OSError as error:
            raise InputError(f"{self._path}: cannot be unpacked: {error.strerror or error}") from None

    def _checked_members(self) -> dict[PurePosixPath, zipfile.ZipInfo]:
        members = self._file.infolist()
        limit = max(FREE_BYTES, MAX_EXPANSION * self._path.stat().st_size)
        if len(members) > MAX_MEMBERS:
            raise InputError(f"{self._path}: has more than the limit of {MAX_MEMBERS:,} members")
        if sum(member.file_size for member in members) > limit:
            raise InputError(f"{self._path}: would unpack to more than its limit of {limit:,} bytes")
        files, seen = {}, set()
        for member in members:
            path = PurePosixPath(member.filename)
            key = unicodedata.normalize("NFC", str(path)).casefold()  # as some file systems see it
            if fault := "is there twice" if key in seen else _fault(member):
                raise InputError(f"{self._path}: the member {member.filename!r:.200} {fault}")
            if not member.filename.endswith("/"):
                files[path] = member
                seen.add(key)
        return files

    def _under_root(self, files: dict[PurePosixPath, zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
        """Whoever zips a folder by hand gets its name, or its whole path, in front of every member."""
        folders = [path.parent for path in files if path.name == MANIFEST]
        root = min(folders, key=lambda folder: len(folder.parts), default=None)
        if root is None:
            raise InputError(f"{self._path}: holds no {MANIFEST}, so it is no dcep archive")
        if not all(folder.is_relative_to(root) for folder in folders):
            raise InputError(f"{self._path}: holds several archives; unzip it and name one")
        return {str(path.relative_to(root)): member for path, member in files.items() if root in path.parents}


def opened(path: Path) -> Zipped:
    """A notebook that reads one zip again and again unpacks it once."""
    status = path.stat()
    return _opened(path, (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns))


@cache
def _opened(path: Path, version: tuple[int, ...]) -> Zipped:
    return Zipped(path)


def _fault(member: zipfile.ZipInfo) -> str | None:
    name = member.orig_filename
    parts = name.split("/")
    if not parts[0] or "\\" in name or ".." in parts or any(PureWindowsPath(part).drive for part in parts):
        return "could leave the archive's folder"
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        return "is a link or a device"
    # The other methods unpack a block whole, however large it turns out.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is encrypted, or packed by another method than deflate"
    return None

"""Finds an archive's input files. Its paths are a stranger's, so a file counts only if it has the digest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dcep.archive.pack import base_name, input_member
from dcep.archive.reader import Archive
from dcep.errors import InputError
from dcep.locations import ROOT, SHIPPED_CASES
from dcep.traces.text import MAX_UNPACKED_BYTES, file_digest, files_in


def has_digest(path: Path, digest: str) -> bool:
    try:
        files = files_in(path) if path.is_dir() else [path]
        # Pipes, devices and the files of /proc could block for ever. None has a size, and no trace is empty.
        plain = all(file.is_file() and 0 < file.stat().st_size <= MAX_UNPACKED_BYTES for file in files)
        return plain and file_digest(path) == digest
    except (InputError, OSError, ValueError):
        return False


class Inputs:
    """`folders` are further places to look in."""

    def __init__(self, archive: Archive, folders: Sequence[Path] = ()) -> None:
        self.digests: dict[str, str] = archive.manifest["inputs"]  # by the path that the runs were given
        self._archive = archive
        self._folders = folders

    def member(self, path: str) -> str:
        return input_member(path, self.digests[path])

    def members(self) -> Iterator[tuple[str, Path]]:
        """Every file, with its name in a pack."""
        for path in self.digests:
            try:
                found = self.find(path)
            except InputError as error:
                raise InputError(f"{error}, or pack just the digests with --no-inputs") from None
            for file in files_in(found) if found.is_dir() else [found]:
                yield (self.member(path) / file.relative_to(found)).as_posix(), file

    def packed(self, path: str) -> Path:
        return self._archive.path(self.member(path))

    def find(self, path: str) -> Path:
        if path not in self.digests:
            raise InputError(f"{path}: the manifest has no digest of this input")
        for place in self._places(path):
            if has_digest(place, self.digests[path]):
                return place.absolute()
        raise InputError(
            f"{path}: found no such input with the digest {self.digests[path][:12]}; "
            "if it has moved, name its folder with --inputs"
        )

    def _places(self, path: str) -> Iterator[Path]:
        yield self.packed(path)
        for folder in self._folders:
            yield from (folder / path, folder / base_name(path))
        project = self._archive.source.resolve().parent.parent  # of results/NAME
        cases = self._archive.description().get("folder")
        for root in Path(), project, ROOT:
            with suppress(RuntimeError, ValueError):  # the home of a user whom this machine does not have
                yield root / Path(path).expanduser()
                if isinstance(cases, str):
                    yield root / Path(cases).expanduser() / path
        yield SHIPPED_CASES / path

"""The plug-ins that an archive names. Only a rerun executes one, and then the peer's own copy."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from dcep.archive.reader import read_manifest
from dcep.cep.operators import Operator
from dcep.errors import InputError
from dcep.placement.base import Decision, Policy, View
from dcep.placement.guard import shown
from dcep.placement.plug_in_source import FOLDER, Source, source_of
from dcep.placement.plug_ins import DIGEST, is_packaged, packaged, plug_in
from dcep.study.sharing.configs import MAX_NESTING


class Unloaded(Policy):
    """A plug-in's stored settings, which are enough for a run's id."""

    model_config = ConfigDict(extra="allow")

    source_digest: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
    _files: dict[str, Path] = {}

    def input_files(self) -> dict[str, Path]:
        return self._files

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        raise TypeError("only the plug-in itself places operators")


def as_data(inputs: Collection[str], plain: dict[str, Any]) -> Policy:
    """`inputs` are the paths of the archive's input files."""
    if not _names_plug_in(plain):
        return packaged(plain)
    policy = Unloaded.model_validate(plain)
    paths = (policy.model_extra or {}).items()
    policy._files = {key: Path(path) for key, path in paths if isinstance(path, str) and path in inputs}
    return policy


def from_own_copy(plain: dict[str, Any]) -> Policy:
    if not _names_plug_in(plain):
        return packaged(plain)
    return plug_in(own_copy(plain["kind"], plain[DIGEST]), plain)


def own_copy(kind: str, digest: str) -> Source:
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


def named_in(plain: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    """The kind and digest of each plug-in in a stored placement."""
    if isinstance(plain, dict) and depth < MAX_NESTING:
        if _names_plug_in(plain):
            yield plain["kind"], plain[DIGEST]
        for value in plain.values():
            yield from named_in(value, depth + 1)


def _names_plug_in(plain: dict[str, Any]) -> bool:
    return all(isinstance(plain.get(key), str) for key in ("kind", DIGEST)) and not is_packaged(plain["kind"])


def _is_in_an_archive(path: Path) -> bool:
    """In any, as the one that is being checked may be the zip that it was unpacked from."""
    return any(map(_is_an_archive, {*path.parents, *path.resolve().parents}))


def _is_an_archive(folder: Path) -> bool:
    try:
        read_manifest(folder)
    except (InputError, OSError):
        return False
    return True

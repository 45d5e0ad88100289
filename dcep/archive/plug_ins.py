"""The source of the plug-ins that made an archive. It is kept as data, and nothing here executes it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dcep.archive.reader import Archive
from dcep.archive.schema import PLUG_INS
from dcep.core.sources import Module, Source
from dcep.errors import InputError


def write_sources(sources: Iterable[Source], folder: Path) -> dict[str, Any]:
    """Gives their key of the manifest, if there are any."""
    listed = []
    for source in sorted(sources, key=str):
        members = {name: _member(source, name) for name in source.modules}
        for name, member in members.items():
            (folder / member).parent.mkdir(parents=True, exist_ok=True)
            (folder / member).write_bytes(source.modules[name].code)
        about = {key: getattr(source, key) for key in ("group", "kind", "digest", "main", "attribute")}
        listed.append(about | {"modules": members})
    return {PLUG_INS: listed} if listed else {}


def _member(source: Source, name: str) -> str:
    own = f"{PLUG_INS}/{source.group}/{source.kind}"
    if name == source.main and source.is_loose:
        return f"{own}.py"
    package = "/__init__" * (source.modules[name].path.stem == "__init__")
    return f"{own}/{name.replace('.', '/')}{package}.py"


def source_members(archive: Archive) -> list[str]:
    return [member for each in archive.manifest.get(PLUG_INS, ()) for member in each["modules"].values()]


def stored_sources(archive: Archive) -> list[Source]:
    """Those that it has. Raises InputError unless the files are exactly the listed ones."""
    folder, listed = archive.path(PLUG_INS), {archive.path(member) for member in source_members(archive)}
    if not folder.exists():  # it was packed without them
        return []
    for path in folder.rglob("[!.]*"):  # a listed package could import it
        if path not in listed and (path.is_symlink() or not path.is_dir()):
            name = path.relative_to(folder)
            raise InputError(f"{archive.source / PLUG_INS / name}: is not listed in the manifest")
    sources = []
    for entry in archive.manifest.get(PLUG_INS, ()):
        modules = {
            name: Module(archive.path(member).absolute(), archive.content(member))
            for name, member in entry["modules"].items()
        }
        source = Source(entry["group"], entry["kind"], modules, entry["main"], entry["attribute"])
        if source.main not in modules or source.digest != entry["digest"]:
            raise InputError(f"{archive.source / PLUG_INS}: the source of {source} does not match its digest")
        sources.append(source)
    return sources

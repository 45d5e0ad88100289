"""Finds the source of a plug-in, a policy that is not packaged, and imports the very bytes of its digest.

Python's own import could run other code: a .pyc file of the same second, or a module loaded before an edit.
Nothing here but `imported` executes a plug-in.
"""

import importlib
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple

from dcep.core.files import identifier
from dcep.errors import InputError
from dcep.locations import OWN_CONFIG


class Module(NamedTuple):
    path: Path
    code: bytes


_packages: dict[str, dict[str, Module]] = {}  # the modules of each top-level package, by import name


class _Importer(SourceFileLoader):
    """It stays in place as a finder, for what a policy imports only once it is asked."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        module = _packages.get(name.partition(".")[0], {}).get(name)
        return module and spec_from_file_location(name, module.path, loader=cls(name, str(module.path)))

    def get_code(self, fullname: str) -> CodeType:
        code = _packages[fullname.partition(".")[0]][fullname].code
        return compile(code, self.path, "exec", dont_inherit=True)


def _installed(package: str) -> ModuleSpec | None:
    """Where a fresh process would find a top-level package."""
    specs = (finder.find_spec(package, None) for finder in sys.meta_path if finder is not _Importer)
    return next(filter(None, specs), None)


def imported(name: str, modules: dict[str, Module]) -> ModuleType:
    """One of a package's `modules`. It is executed anew only if they have changed."""
    package = name.partition(".")[0]
    if _packages.get(package) != modules:
        _packages[package] = modules
        for stale in [each for each in sys.modules if each.partition(".")[0] == package]:
            del sys.modules[stale]
    if _Importer not in sys.meta_path:
        sys.meta_path.insert(0, _Importer)
    return importlib.import_module(name)


FOLDER = OWN_CONFIG / "placement"
ENTRY_POINTS = "dcep.policies"


class Source(NamedTuple):
    """Finds and reads the source of a plug-in: a policy that is not packaged. Nothing here executes it."""

    modules: dict[str, Module]  # by import name, all in one top-level package
    main: str  # the one that has the policy
    attribute: str | None  # its name there, if an entry point gives it
    digest: str

    @property
    def files(self) -> list[Path]:
        """The main one first."""
        return [self.modules[self.main].path, *(module.path for module in self.modules.values())]


def own_files() -> dict[str, Path]:
    """By kind. A kind is only ever looked up in a listing, so it cannot be a path."""
    return {path.stem: path for path in FOLDER.glob("[!_.]*.py")}


def entry_points() -> dict[str, metadata.EntryPoint]:
    return _entry_points(tuple(sys.path))


@cache
def _entry_points(search_path: tuple[str, ...]) -> dict[str, metadata.EntryPoint]:
    entries = metadata.entry_points(group=ENTRY_POINTS)
    return {each.name: each for each in entries if re.fullmatch(r"[^\W_][\w.-]*", each.name)}  # a file's name


def plug_in_kinds() -> set[str]:
    return {*own_files(), *entry_points()}


def source_of(kind: str) -> Source | None:
    """As it is on disk now. The project's own file wins over an installed one."""
    if path := own_files().get(kind):
        name, module = f"_dcep_policy_{identifier(kind)}", _read(path.absolute())
        return Source({name: module}, name, None, _digest(module))
    return _installed_source(entry_points()[kind]) if kind in entry_points() else None


def _installed_source(entry: metadata.EntryPoint) -> Source:
    main, _, attribute = (part.strip() for part in entry.value.partition(":"))
    package = main.partition(".")[0]
    modules = {} if package == "dcep" else dict(_modules(package))
    if main not in modules:
        raise InputError(
            f"the entry point {entry.name} = {entry.value} in {ENTRY_POINTS}: "
            f"expected a module of its own package, and found no source of {main}"
        )
    digests = {name: _digest(module) for name, module in modules.items()}
    return Source(modules, main, attribute or None, identifier([main, attribute, digests]))


def _modules(package: str) -> Iterator[tuple[str, Module]]:
    spec = _installed(package)
    if spec and spec.submodule_search_locations is None and str(spec.origin).endswith(".py"):
        yield package, _read(Path(str(spec.origin)).absolute())
    for folder in map(Path, (spec and spec.submodule_search_locations) or ()):
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder).with_suffix("").parts
            if not any(part.startswith(".") for part in parts):  # an editor's
                yield ".".join((package, *parts)).removesuffix(".__init__"), _read(path.absolute())


def _read(path: Path) -> Module:
    try:
        return Module(path, path.read_bytes().removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _digest(module: Module) -> str:
    return identifier(module.code.hex())

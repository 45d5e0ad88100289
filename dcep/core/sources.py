"""Finds the source of a plug-in, a part that is not built in, and imports the very bytes of its digest.

Python's own import could run other code: a .pyc file of the same second, or a module loaded before an edit.
Nothing here but `imported` executes a plug-in.
"""

import ast
import importlib
import os
import pickle
import re
import sys
import sysconfig
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from importlib import metadata
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from dcep.core.blame import Origins
from dcep.core.files import identifier, scratch
from dcep.errors import InputError
from dcep.locations import OWN_CONFIG

DIGEST = "source_digest"  # the key that a plug-in's stored config has beside its settings
_LOOSE = "_dcep_plug_in_"  # leads the import name of a file that is in no package
_SITE = sysconfig.get_path("purelib")
_HANDED_ON = "DCEP_OFFERED_PARTS"  # names the file in which a process finds what its parent offers


class Module(NamedTuple):
    path: Path
    code: bytes

    @classmethod
    def read(cls, path: Path) -> "Module":
        try:
            return cls(path.absolute(), path.read_bytes().removeprefix(BOM_UTF8).replace(b"\r\n", b"\n"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None


class Source(NamedTuple):
    group: str
    kind: str
    modules: dict[str, Module]  # by import name
    main: str  # the one that has the part
    attribute: str | None = None  # its name there, if an entry point gives it
    origins: Origins = {}  # if it was written down from a class that Python code passed
    part: type[Any] | None = None  # that class, which then runs in place of the source

    @classmethod
    def of_file(cls, group: str, kind: str, module: Module) -> "Source":
        """With the project's own modules that it imports."""
        main = _LOOSE + identifier([group, kind])
        return cls(group, kind, {main: module} | _project_modules(module), main)

    @property
    def digest(self) -> str:
        digests = {name: identifier(module.code.hex()) for name, module in self.modules.items()}
        if len(digests) == 1 and self.is_loose:
            return digests[self.main]
        return identifier([self.main, self.attribute, digests])

    @property
    def is_loose(self) -> bool:
        """Whether its main file is in no package."""
        return self.main.startswith(_LOOSE)

    @property
    def files(self) -> list[Path]:
        """The main one first."""
        paths = (each.path for each in (self.modules[self.main], *self.modules.values()))
        return list(dict.fromkeys([*paths, *self.origins]))

    @property
    def as_data(self) -> "Source":
        """For another process, or for later: a notebook's names may have changed by then."""
        return self._replace(part=None)

    def __str__(self) -> str:
        return f"{self.group}={self.kind}"


def _inherited() -> dict[tuple[str, str], Source]:
    return pickle.loads(Path(os.environ[_HANDED_ON]).read_bytes()) if _HANDED_ON in os.environ else {}


_offer = ContextVar("offer", default=(_inherited(), False))


@contextmanager
def offered(sources: Iterable[Source], alone: bool = False) -> Iterator[None]:
    """They win over the project's and the installed ones. If `alone`, there are no others."""
    earlier, closed = ({}, True) if alone else _offer.get()
    token = _offer.set((earlier | {(each.group, each.kind): each for each in sources}, closed))
    try:
        yield
    finally:
        _offer.reset(token)


@contextmanager
def handed_on(folder: Path | None = None) -> Iterator[dict[str, str]]:
    """The variables that give another process what is offered here, through a file in `folder`."""
    if not (sources := {key: source.as_data for key, source in _offer.get()[0].items()}):
        yield {}
        return
    with scratch(folder or Path(tempfile.gettempdir())) as file:
        file.write_bytes(pickle.dumps(sources))
        yield {_HANDED_ON: str(file.absolute())}


def is_passed(group: str, kind: str) -> bool:
    """Whether Python code has passed its class."""
    source = _offer.get()[0].get((group, kind))
    return bool(source and source.origins)


def plug_in_kinds(group: str) -> set[str]:
    given, alone = _offer.get()
    kinds = {kind for its_group, kind in given if its_group == group}
    return kinds if alone else {*kinds, *_own_files(group), *_entry_points(group)}


def source_of(group: str, kind: str) -> Source | None:
    """As it is on disk now. The project's own file wins over an installed one."""
    given, alone = _offer.get()
    if alone or (group, kind) in given:
        return given.get((group, kind))
    if path := _own_files(group).get(kind):
        return Source.of_file(group, kind, Module.read(path))
    entry = _entry_points(group).get(kind)
    return _installed_source(group, entry) if entry else None


def _own_files(group: str) -> dict[str, Path]:
    """By kind. A kind is only ever looked up in a listing, so it cannot be a path."""
    try:
        names = os.listdir(f"{OWN_CONFIG}/{group}") if group.isidentifier() else []  # noqa: PTH208 (speed)
    except OSError:
        return {}
    return {
        name[:-3]: OWN_CONFIG / group / name for name in names if name[-3:] == ".py" and name[0] not in "_."
    }


def _entry_points(group: str) -> dict[str, metadata.EntryPoint]:
    return _all_entry_points(tuple(sys.path), _installed_ns()).get(group, {})


def _installed_ns() -> int:
    """When a package last came or went: a notebook may install one."""
    return os.stat(_SITE).st_mtime_ns if os.path.isdir(_SITE) else 0  # noqa: PTH112, PTH116 (speed)


@lru_cache(maxsize=1)
def _all_entry_points(
    search_path: tuple[str, ...], installed_ns: int
) -> dict[str, dict[str, metadata.EntryPoint]]:
    """By group and kind."""
    found: dict[str, dict[str, metadata.EntryPoint]] = {}
    entries = metadata.entry_points()
    for name in sorted(name for name in entries.groups if name.startswith("dcep.")):
        group = "placement" if name == "dcep.policies" else name.removeprefix("dcep.")
        named = (each for each in entries.select(group=name) if re.fullmatch(r"[^\W_][\w.-]*", each.name))
        found.setdefault(group, {}).update((each.name, each) for each in named)
    return found


def _installed_source(group: str, entry: metadata.EntryPoint) -> Source:
    main, _, attribute = (part.strip() for part in entry.value.partition(":"))
    package = _package(main)
    spec = None if package == "dcep" else _installed(package)
    modules: dict[str, Module] = {}
    for place in (spec and (spec.submodule_search_locations or [str(spec.origin)])) or ():
        modules |= _modules_at(package, Path(place))
    if main not in modules:
        raise InputError(
            f"the entry point {entry.name} = {entry.value} in {entry.group}: "
            f"expected a module of its own package, and found no source of {main}"
        )
    return Source(group, entry.name, modules, main, attribute or None)


def _installed(package: str) -> ModuleSpec | None:
    """Where a fresh process would find a top-level package."""
    specs = (finder.find_spec(package, None) for finder in sys.meta_path if finder is not _Importer)
    return next(filter(None, specs), None)


def _modules_at(package: str, place: Path) -> dict[str, Module]:
    """Of a top-level package's folder, or of a lone module."""
    if place.suffix == ".py":
        return {package: Module.read(place)}
    names = {path: path.relative_to(place).with_suffix("").parts for path in sorted(place.rglob("*.py"))}
    return {
        ".".join((package, *parts)).removesuffix(".__init__"): Module.read(path)
        for path, parts in names.items()
        if not any(part.startswith(".") for part in parts)  # an editor's
    }


def _project_modules(main: Module) -> dict[str, Module]:
    """Those beside it or at the top of the project. Or an edit to one would leave stale runs in the cache."""
    found: dict[str, Module] = {}
    waiting = [main]
    while waiting:
        for name in sorted(_imports(waiting.pop().code) - found.keys()):
            modules = _own_modules(name, main.path)
            waiting += (modules[new] for new in modules.keys() - found.keys())
            found |= modules
    return dict(sorted(found.items()))


def _own_modules(name: str, main: Path) -> dict[str, Module]:
    """A module or a whole package, with the plain folders that lead to it, as in `lib.geometry`."""
    steps = name.split(".")
    for place in main.parent, Path.cwd():
        folders: dict[str, Module] = {}
        for depth, step in enumerate(steps, start=1):
            place, own = place / step, ".".join(steps[:depth])
            files = place / "__init__.py", place.with_suffix(".py")
            if path := next((path for path in files if path.is_file() and path != main), None):
                if _is_a_library(steps[0], path):
                    return {}
                return folders | _modules_at(own, place if path == files[0] else path)
            folders[own] = Module(files[0], b"")
    return {}


@lru_cache(maxsize=256)
def _imports(code: bytes) -> frozenset[str]:
    """What it names and may be a module, but for dcep's and Python's own."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError):  # which importing it reports
        return frozenset()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    absolute = (node for node in nodes if isinstance(node, ast.ImportFrom) and not node.level)
    names += [f"{node.module}.{alias.name}" for node in absolute for alias in node.names]
    return frozenset(name for name in names if _package(name) not in {"dcep", *sys.stdlib_module_names})


def _is_a_library(name: str, own: Path) -> bool:
    """A script that happens to be called polars.py must not hide polars."""
    spec = _installed(name)
    return bool(spec and spec.origin and Path(spec.origin).resolve() != own.resolve())


def is_library(module: str) -> bool:
    """Whether every process gets the same from it, and nobody edits it between two runs."""
    package = _package(module)
    if package == "dcep" or package in sys.stdlib_module_names:
        return True
    spec = getattr(sys.modules[package], "__spec__", None) if package in sys.modules else find_spec(package)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec and package != "__main__" else []
    return any({"site-packages", "dist-packages"} & {*Path(place).parts} for place in places if place)


def uncovered_imports(source: Source) -> Iterator[str]:
    """Warns of what a loaded plug-in found elsewhere, as through `sys.path` or an editable install."""
    named = {_package(name) for module in source.modules.values() for name in _imports(module.code)}
    for name in sorted(named - source.modules.keys()):
        if not is_library(name) and (name in sys.modules or _installed(name)):
            yield (
                f"{source} imports {name}, which is in neither its digest nor a pack, so an edit there "
                "leaves stale runs in the cache; move it beside the plug-in, or to the top of the project"
            )


def _package(module: str) -> str:
    return module.partition(".")[0]


_modules: dict[str, Module] = {}  # that `_Importer` serves, by import name
_loaded: dict[str, dict[str, Module]] = {}  # what each plug-in's top-level package was last executed with
_defined: dict[str, dict[str, object]] = {}  # the public names of each module, just after that
_inputs: dict[str, str] = {}  # the digest that each input file last had


class _Importer(SourceFileLoader):
    """It stays in place as a finder, for what a plug-in imports only once it is asked."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        module = None if target else _modules.get(name)  # a reload wants the file as it is now
        return module and spec_from_file_location(name, module.path, loader=cls(name, str(module.path)))

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _defined[self.name] = {name: value for name, value in vars(module).items() if name[0] != "_"}

    def get_code(self, fullname: str) -> CodeType:
        return compile(_modules[fullname].code, self.path, "exec", dont_inherit=True)


def notice_inputs(digests: dict[str, str]) -> bool:
    """Whether one of these files has changed. Plug-ins then load anew, as they may hold its old content."""
    if changed := any(_inputs.get(path, digest) != digest for path, digest in digests.items()):
        _loaded.clear()
    _inputs.update(digests)
    return changed


def _is_as_loaded(source: Source) -> bool:
    """A notebook may import a helper too, and reload it or assign to its names."""
    if _loaded.get(_package(source.main)) != source.modules or source.modules.items() - _modules.items():
        return False
    helpers = (source.modules.keys() - {source.main}) & sys.modules.keys() if source.is_loose else ()
    return all(
        vars(sys.modules[helper]).get(name) is value
        for helper in helpers
        for name, value in _defined.get(helper, {}).items()
    )


def imported(source: Source) -> ModuleType:
    """Its main module, which is executed anew only if any has changed."""
    if not _is_as_loaded(source):
        packages = set(map(_package, source.modules))
        for served in _modules, sys.modules:
            for stale in [name for name in served if _package(name) in packages]:
                del served[stale]
        _modules.update(source.modules)
        _loaded[_package(source.main)] = source.modules
    if _Importer not in sys.meta_path:
        sys.meta_path.insert(0, _Importer)
    return importlib.import_module(source.main)

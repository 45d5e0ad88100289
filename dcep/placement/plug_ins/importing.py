"""Imports a plug-in from the very bytes that its digest is of.

Python's own import could run other code: a .pyc file of the same second, or a module loaded before an edit.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import NamedTuple


class Module(NamedTuple):
    path: Path
    code: bytes


_packages: dict[str, dict[str, Module]] = {}  # the modules of each top-level package, by import name


def _served(name: str) -> Module | None:
    return _packages.get(name.partition(".")[0], {}).get(name)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        module = _served(fullname)
        return compile(module.code, self.path, "exec", dont_inherit=True) if module else None


class _Finder:
    """Stays in place, for what a policy imports only once it is asked."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if module := _served(name):
            return spec_from_file_location(name, module.path, loader=_Loader(name, str(module.path)))
        return None


_FINDER = _Finder()


def installed(package: str) -> ModuleSpec | None:
    """Where a fresh process would find a top-level package."""
    specs = (finder.find_spec(package, None) for finder in sys.meta_path if finder is not _FINDER)
    return next(filter(None, specs), None)


def imported(name: str, modules: dict[str, Module]) -> ModuleType:
    """One of a package's `modules`. It is executed anew only if they have changed."""
    package = name.partition(".")[0]
    if _packages.get(package) != modules:
        _packages[package] = modules
        for stale in [each for each in sys.modules if each.partition(".")[0] == package]:
            del sys.modules[stale]
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    return importlib.import_module(name)

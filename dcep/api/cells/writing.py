"""Puts one file together from a class and all that it refers to: imports, constants and definitions."""

import __future__

import ast
import builtins
import inspect
import math
import re
import symtable
import sys
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from enum import Enum
from functools import reduce
from operator import or_
from pathlib import PurePath
from types import FunctionType, ModuleType, UnionType
from typing import Any, get_args, get_origin

import numpy as np
from pydantic import Field
from pydantic._internal._model_construction import unpack_lenient_weakvaluedict
from pydantic.fields import FieldInfo

from dcep.api.cells.definitions import (
    Definition,
    NoSource,
    closure_of,
    definition_of,
    functions_in,
    place,
)
from dcep.api.cells.likeness import MEMOISED
from dcep.core.sources import is_library

MAX_ITEMS = 100_000  # in all its constants
_REACHING_ANYTHING = ("eval", "exec", "globals", "__import__")
_FILE = "put that in a file that `input_files()` names, or make it inside the class"


class Writer:
    def __init__(self, part: type) -> None:
        self._home = part.__module__.partition(".")[0]
        self._locals = _locals_around(part)
        self._bound: dict[str, Any] = {}
        self._imports: set[str] = set()
        self._constants: list[str] = []  # those that need no definition
        self._blocks: list[tuple[str, Definition | None]] = []  # in the order in which they can be executed
        self._defined: set[str] = set()
        self._later: list[tuple[str, Any]] = []  # what is needed only once a function is called
        self._items = 0
        self._main = definition_of(part)
        self._later.append((part.__name__, part))
        while self._later:
            self._bind(*self._later.pop(0))

    def lines(self) -> list[tuple[str, str]]:
        """Each with where it was written; the class's place stands in for those that nobody wrote."""
        main = place(self._main.file, self._main.node.lineno)
        imports = sorted(self._imports, key=lambda line: ("__future__" not in line, line[0] == "f", line))
        lines = []
        for text, found in [("\n".join(imports), None), ("\n".join(self._constants), None), *self._blocks]:
            for index, line in enumerate([*text.split("\n"), "", ""] if text else []):
                lines.append((line, place(found.file, found.numbers[0] + index) if found else main))
        return lines[:-2]

    def files(self) -> list[str]:
        """Those that have its definitions."""
        return [found.file for _, found in self._blocks if found]

    def _is_library(self, module: object) -> bool:
        return isinstance(module, str) and module.partition(".")[0] != self._home and is_library(module)

    def _own(self, value: Any) -> FunctionType | type | None:
        """The function or class behind it, unless that is a library's."""
        inner = inspect.unwrap(value) if isinstance(value, FunctionType | MEMOISED) else value
        own = isinstance(inner, FunctionType | type) and not self._is_library(inner.__module__)
        return inner if own else None

    def _bind(self, name: str, value: Any) -> None:
        if name in self._bound:
            if self._bound[name] is not value:
                raise NoSource(f"it uses two things called {name}; run its cell again, or rename one")
            return
        self._bound[name] = value
        if isinstance(value, ModuleType):
            self._check_import(value.__name__)
            self._imports.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif (own := self._own(value)) and own.__name__ in (name, "<lambda>"):
            self._define(name, own)
        elif not own and (line := self._import_of(name, value)):
            self._imports.add(line)
        else:
            text = self._expression(value, name)
            if _names(ast.parse(text)) & self._defined:
                self._blocks.append((f"{name} = {text}", None))
                self._defined.add(name)
            else:
                self._constants.append(f"{name} = {text}")

    def _check_import(self, module: str) -> None:
        if not self._is_library(module):
            raise NoSource(
                f"it uses {module}, which is no installed library; "
                f"write `from {module} import NAME` outside the class"
            )

    def _import_of(self, name: str, value: Any) -> str | None:
        """From the shortest path that a library has for it."""
        if isinstance(value, str | bytes | int | float | list | tuple | dict | set | PurePath | None):
            return None
        path, own = str(getattr(value, "__module__", "")).split("."), getattr(value, "__name__", name)
        for module in (".".join(path[: depth + 1]) for depth in range(len(path))):
            if getattr(sys.modules.get(module), str(own), None) is value and self._is_library(module):
                return f"from {module} import {own}" + f" as {name}" * (own != name)
        holders = [key for key, each in list(sys.modules.items()) if _attributes(each).get(name) is value]
        libraries = sorted(filter(self._is_library, holders), key=lambda module: (len(module), module))
        return f"from {libraries[0]} import {name}" if libraries else None

    def _define(self, name: str, value: FunctionType | type) -> None:
        found, functions = definition_of(value), _functions(value)
        text = f"{name} = {found.text}" if isinstance(found.node, ast.Lambda) else found.text
        if any(each.__code__.co_flags & __future__.annotations.compiler_flag for each in functions) or any(
            isinstance(each, str) for each in vars(value).get("__annotations__", {}).values()
        ):
            self._imports.add("from __future__ import annotations")
        scope = self._scope(value)
        try:
            used = list(_globals(symtable.symtable(text, found.file, "exec")))
        except SyntaxError:
            raise NoSource(f"{name} changes a variable of the function around it") from None
        for each, at_once in [*used, *((each, True) for each in _copied_into_class(found.node))]:
            if each in _REACHING_ANYTHING:
                raise NoSource(f"{name} uses {each}, which may reach anything")
            if each != name and each in scope and scope[each] is not getattr(builtins, each, scope):
                self._bind(each, scope[each]) if at_once else self._later.append((each, scope[each]))
        self._note_imports(found.node, scope)
        self._blocks.append((text, found))
        self._defined.add(name)

    def _scope(self, value: FunctionType | type) -> Mapping[str, Any]:
        functions = _functions(value)
        module = functions[0].__globals__ if functions else _attributes(sys.modules.get(value.__module__))
        bases = {base.__name__: base for base in getattr(value, "__bases__", ())}
        around = (_locals_around(value) or self._locals) if "<locals>" in value.__qualname__ else {}
        return ChainMap(*map(closure_of, functions), around, module, bases)

    def _note_imports(self, definition: ast.AST, scope: Mapping[str, Any]) -> None:
        """Its own, and those of modules such as `scipy.stats`, which `import scipy` need not load."""
        for node in ast.walk(definition):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    self._check_import(alias.name)
            elif isinstance(node, ast.ImportFrom):
                self._check_import(self._home if node.level else str(node.module))
            elif isinstance(node, ast.Attribute):
                first, _, rest = ast.unparse(node).partition(".")
                if (
                    isinstance(top := scope.get(first), ModuleType)
                    and f"{top.__name__}.{rest}" in sys.modules
                ):
                    self._imports.add(f"import {top.__name__}.{rest}")

    def _expression(self, value: Any, name: str) -> str:
        """That gives it anew. `name` is the variable that holds it."""
        self._items += value.size if isinstance(value, np.ndarray) else 1
        if self._items > MAX_ITEMS:
            raise NoSource(f"with {name}, its constants have more than {MAX_ITEMS:,} items; {_FILE}")
        kind = type(value)
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or kind in (bool, int, float, str, bytes, range):
            return repr(value)
        if kind is dict:
            pairs = (f"{self._expression(k, name)}: {self._expression(v, name)}" for k, v in value.items())
            return f"{{{', '.join(pairs)}}}"
        if kind in (list, tuple, set, frozenset):
            items = [self._expression(each, name) for each in value]
            if kind is tuple:
                return f"({', '.join(items)}{',' * (len(items) == 1)})"
            return (
                f"[{', '.join(items)}]" if kind is list else f"{kind.__name__}([{', '.join(sorted(items))}])"
            )
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
            self._bind("numpy", np)
            array = f"numpy.array({self._expression(value.tolist(), name)}, {value.dtype.str!r})"
            return array if isinstance(value, np.ndarray) else f"{array}[()]"
        if isinstance(value, Enum):
            return f"{self._expression(kind, name)}({self._expression(value.value, name)})"
        if isinstance(value, re.Pattern):
            self._bind("re", re)
            return f"re.compile({value.pattern!r}, {value.flags})"
        if isinstance(value, FieldInfo):
            records = (each for each in value.metadata if hasattr(each, "__dataclass_fields__"))
            bounds = {key: bound for each in records for key, bound in asdict(each).items()}
            return f"{self._by_name(Field)}(**{self._expression(bounds | value._attributes_set, name)})"
        if origin := get_origin(value):  # a type alias
            arguments = self._expression(get_args(value), name)
            if origin is UnionType:
                return f"{self._by_name(reduce)}({self._by_name(or_)}, {arguments})"
            return f"{self._expression(origin, name)}[{arguments}]"
        if value is Ellipsis:
            return "..."
        return self._by_name(value) or self._by_repr(value, name)

    def _by_name(self, value: Any) -> str | None:
        """A function or class."""
        own = getattr(value, "__name__", None)
        if not (isinstance(own, str) and (self._own(value) or self._import_of(own, value))):
            return None
        if own == "<lambda>":
            own = next((name for name, bound in self._bound.items() if bound is value), None)
            own = own or f"_lambda_{len(self._bound)}"
        if getattr(builtins, own, None) is not value:
            self._bind(own, value)
        return own

    def _by_repr(self, value: Any, name: str) -> str:
        """As of a path, a named tuple or a dataclass."""
        kind, text = type(value).__name__, repr(value)
        try:
            fits = text.startswith(f"{kind}(") and _names(ast.parse(text)) == {kind}
        except SyntaxError:
            fits = False
        if not (fits and self._by_name(type(value))):
            raise NoSource(f"{name} holds an object of type {kind}, which is no constant; {_FILE}")
        return text


def _locals_around(value: FunctionType | type) -> dict[str, Any]:
    """Pydantic keeps those of the function that defined a class, whose defaults may have used them."""
    return unpack_lenient_weakvaluedict(vars(value).get("__pydantic_parent_namespace__")) or {}


def _attributes(module: object) -> dict[str, Any]:
    return vars(module) if type(module) is ModuleType else {}  # any other kind may import when it is asked


def _functions(value: FunctionType | type) -> list[FunctionType]:
    return list(functions_in(value)) if isinstance(value, type) else [value]


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _globals(table: symtable.SymbolTable, at_once: bool = True) -> Iterator[tuple[str, bool]]:
    """Each with whether it is needed to execute the definition itself."""
    yield from ((each.get_name(), at_once) for each in table.get_symbols() if each.is_global())
    for inner in table.get_children():
        runs_now = inner.get_type() == "class" or inner.get_name().endswith(("comp", "genexpr"))
        yield from _globals(inner, at_once and runs_now)


def _copied_into_class(node: ast.AST) -> Iterator[str]:
    """As in `hops: int = hops`, which Python's own table takes for the class's."""
    for line in node.body if isinstance(node, ast.ClassDef) else ():
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            yield from sorted(_names(target) & _names(line.value))

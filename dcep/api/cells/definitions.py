"""Finds the text that defined a function or class, in a notebook's cell or a file."""

import ast
import inspect
import linecache
import re
import sys
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple, cast

from dcep.core.blame import shown

Node = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


class NoSource(Exception):
    """Says why, and what to do, in words that follow a class's name."""


class Definition(NamedTuple):
    file: str
    whole: str  # the text of that file or cell
    node: Node

    @property
    def numbers(self) -> range:
        """Of its lines."""
        return range(_first_line(self.node), (self.node.end_lineno or 0) + 1)

    @property
    def text(self) -> str:
        """Without its indentation, which stays only inside strings."""
        if isinstance(self.node, ast.Lambda):
            return ast.unparse(self.node)
        strings = (each for each in ast.walk(self.node) if isinstance(each, ast.Constant | ast.JoinedStr))
        quoted = {n for each in strings for n in range(each.lineno + 1, (each.end_lineno or 0) + 1)}
        lines, indentation = self.whole.split("\n"), re.compile(rf"^[ \t]{{0,{self.node.col_offset}}}")
        return "\n".join(
            lines[n - 1] if n in quoted else indentation.sub("", lines[n - 1]) for n in self.numbers
        )


def place(file: str, line: int) -> str:
    cell = cell_name(file)
    return f"{cell}, line {line}" if cell else f"{shown(Path(file))}:{line}"


def cell_name(file: str) -> str | None:
    """As IPython's tracebacks have it, such as `Cell In[3]`."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    words = shell and hasattr(shell.compile, "format_code_name") and shell.compile.format_code_name(file)
    return " ".join(words) if words else None


def functions_in(owner: type) -> Iterator[FunctionType]:
    """Those that its body defined."""
    for member in vars(owner).values():
        inner: Any = member.fget if isinstance(member, property) else member
        if isinstance(inner, cached_property):
            inner = inner.func
        if isinstance(inner, FunctionType | classmethod | staticmethod):
            inner = inspect.unwrap(cast(Any, inner))
        if isinstance(inner, FunctionType) and inner.__code__.co_qualname.startswith(
            f"{owner.__qualname__}."
        ):
            yield inner


def definition_of(value: FunctionType | type) -> Definition:
    found = _of_class(value) if isinstance(value, type) else of_code(value.__code__)
    if len(found) > 1:
        raise NoSource(f"{place(found[0].file, found[0].node.lineno)} has several lambdas; give each a line")
    if not found:
        raise NoSource(
            f"the text of {value.__name__} is in no cell or file, or its file was edited since; "
            "define it anew in one"
        )
    return found[0]


def of_code(code: CodeType) -> list[Definition]:
    """Several, if they are lambdas on one line."""
    file = code.co_filename
    whole = "".join(linecache.getlines(file))
    if not cell_name(file) and code not in _codes(whole):  # a file may have been edited, or imported anew
        linecache.checkcache(file)
        if code not in _codes(whole := "".join(linecache.getlines(file))):
            return []
    return _defining(code, whole)


def in_text(code: CodeType, whole: str) -> list[str]:
    """What defined it there, whatever its layout."""
    return [ast.dump(each.node) for each in _defining(code, whole)]


def _defining(code: CodeType, whole: str) -> list[Definition]:
    return [
        Definition(code.co_filename, whole, node)
        for node in _nodes(whole)
        if (getattr(node, "name", "<lambda>"), _first_line(node)) == (code.co_name, code.co_firstlineno)
    ]


def _of_class(wanted: type) -> list[Definition]:
    """Python does not keep its place. So it is the one around its methods, or else the latest of its name."""
    method = next(functions_in(wanted), None)
    if method:
        inside = of_code(method.__code__)[:1]
        texts = [(each.file, each.whole) for each in inside]
    else:
        files = [getattr(sys.modules.get(wanted.__module__), "__file__", None) or "", *_cells()]
        texts = [(file, "".join(linecache.getlines(file))) for file in files]
    found = [
        Definition(file, whole, node)
        for file, whole in texts
        for node in _nodes(whole)
        if isinstance(node, ast.ClassDef) and node.name == wanted.__name__
    ]
    return [each for each in found if not method or method.__code__.co_firstlineno in each.numbers][-1:]


def _cells() -> list[str]:
    """In the order in which they were last executed."""
    names = {file: name for file in list(linecache.cache) if (name := cell_name(file))}
    return sorted(names, key=lambda file: int(re.sub(r"\D", "", names[file]) or 0))


def _first_line(node: Node) -> int:
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


@lru_cache(maxsize=256)
def _nodes(whole: str) -> list[Node]:
    try:
        return sorted(
            (node for node in ast.walk(ast.parse(whole)) if isinstance(node, Node)), key=_first_line
        )
    except (SyntaxError, ValueError):
        return []


@lru_cache(maxsize=16)
def _codes(whole: str) -> list[CodeType]:
    try:
        return list(codes_in(compile(whole, "", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return []


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """With itself."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def closure_of(function: FunctionType) -> dict[str, Any]:
    """By name, less those that have no value yet."""
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            continue
    return found

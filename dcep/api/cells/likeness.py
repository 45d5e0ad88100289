"""Compares a live class with what its written source defines, down to all that its methods can reach."""

import ast
import builtins
import copyreg
import dis
from collections.abc import Iterator
from functools import _lru_cache_wrapper, cached_property
from types import FunctionType, ModuleType
from typing import Any

from dcep.api.cells.definitions import closure_of, codes_in, in_text, of_code

MEMOISED = _lru_cache_wrapper
_ABSENT = object()


class Likeness:
    """`text` is the source, and `module` what came of executing it."""

    def __init__(self, text: str, module: ModuleType) -> None:
        self._text, self._globals = text, vars(module)
        self._pairs: dict[int, tuple[Any, Any]] = {}  # by the live one's id

    def difference(self, live: Any, copy: Any, name: str) -> str | None:
        """The name of the first thing that is not alike."""
        if live is copy:
            return None
        if not (type(live) is type(copy) or type(live).__qualname__ == type(copy).__qualname__):
            return name
        if type(live) in (int, float, complex, str, bytes):
            return None if repr(live) == repr(copy) else name
        if id(live) in self._pairs:  # what is one list there must be one list here
            return (
                name if isinstance(live, list | dict | set) and self._pairs[id(live)][1] is not copy else None
            )
        self._pairs[id(live)] = live, copy
        try:
            inner = list(self._inside(live, copy, name))
        except (TypeError, ValueError):  # it cannot be taken apart, or has other parts
            return name
        return next(filter(None, (self.difference(*each) for each in inner)), None)

    def _inside(self, live: Any, copy: Any, name: str) -> Iterator[tuple[Any, Any, str]]:
        if isinstance(live, FunctionType):
            yield from self._in_function(live, copy, name)
        elif isinstance(live, type):
            yield live.__bases__, copy.__bases__, f"a base of {live.__name__}"
            yield from _by_name(_members(live), _members(copy), f"{live.__name__}.")
        else:
            yield from ((a, b, name) for a, b in zip(_pieces(live), _pieces(copy), strict=True))
        if isinstance(live, MEMOISED):
            live.cache_clear()  # its answers may be from before a constant changed

    def _in_function(self, live: Any, copy: Any, name: str) -> Iterator[tuple[Any, Any, str]]:
        code, names = live.__code__, [*live.__code__.co_freevars]
        if copy.__globals__ is self._globals:
            names += sorted(
                step.argval
                for inner in codes_in(code)
                for step in dis.get_instructions(inner)
                if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and not step.argval.startswith("__")
            )
        if code != copy.__code__:  # as it is if a library made both
            written = [ast.dump(each.node) for each in of_code(code)]
            yield written or None, in_text(copy.__code__, self._text), name
        for part in "__defaults__", "__kwdefaults__", "__dict__":
            yield getattr(live, part), getattr(copy, part), name
        yield from _by_name(_values(live, names), _values(copy, names), "")


def _by_name(live: dict[str, Any], copy: dict[str, Any], prefix: str) -> Iterator[tuple[Any, Any, str]]:
    return ((live.get(key, _ABSENT), copy.get(key, _ABSENT), prefix + key) for key in live | copy)


def _values(function: FunctionType, names: list[str]) -> dict[str, Any]:
    closure = closure_of(function)
    scopes = closure, function.__globals__, vars(builtins)
    return {name: next((scope[name] for scope in scopes if name in scope), _ABSENT) for name in names}


def _members(owner: type) -> dict[str, Any]:
    """Less what Python and pydantic keep there for themselves."""
    members = {
        name: member
        for name, member in vars(owner).items()
        if name != "_abc_impl" and (not name.startswith("__") or isinstance(member, FunctionType))
    }
    private = vars(owner).get("__private_attributes__", {})
    members |= {name: (each.default, each.default_factory) for name, each in private.items()}
    return members | dict(vars(owner).get("__pydantic_fields__", {}))


def _pieces(value: Any) -> list[Any]:
    if type(value) in (list, tuple):
        return list(value)
    if type(value) is dict:
        return [piece for item in value.items() for piece in item]
    if type(value) in (set, frozenset):
        return sorted(value, key=repr)
    if isinstance(value, classmethod | staticmethod | MEMOISED):
        return [value.__wrapped__]
    if isinstance(value, property | cached_property):
        return [value.fget, value.fset] if isinstance(value, property) else [value.func]
    reduce: Any = copyreg.dispatch_table.get(type(value))
    pieces = reduce(value) if reduce else value.__reduce_ex__(4)  # as pickle would take it apart
    if isinstance(pieces, str):  # a name, which stands for just one object
        raise TypeError
    return [list(piece) if isinstance(piece, Iterator) else piece for piece in pieces]

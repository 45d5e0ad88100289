"""Finds the methods of a plug-in that would never run, which no result would show."""

import ast
import inspect
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from dcep.core.parts import Component, blocks_in, fault, source_behind, sources_behind
from dcep.core.settings import Settings
from dcep.placement.base import Policy
from dcep.scenario.mobility.base import Scenario

_ON_REQUEST = "beacon", "tick"  # of a policy


def _plug_ins(config: Settings) -> Iterator[Component]:
    blocks = blocks_in(config) if sources_behind(blocks_in(config)) else ()
    return (each for each in blocks if isinstance(each, Component) and source_behind(each))


def _methods(part: Component) -> tuple[dict[str, Any], dict[str, Any]]:
    """The public ones, by name: those in its own source, and dcep's."""
    source = source_behind(part)
    assert source
    own: dict[str, Any] = {}
    given: dict[str, Any] = {}
    for each in reversed(type(part).__mro__):
        theirs = each.__module__.startswith("dcep.")
        if theirs or each is type(part) or each.__module__ in source.modules:
            for name, member in vars(each).items():
                if inspect.isfunction(member) and name[0] != "_":
                    (given if theirs else own)[name] = member
    return own, given


def check_hooks(config: Settings) -> None:
    """Raises InputError for a method that dcep could not call, or whose body a call would not run."""
    for part in _plug_ins(config):
        own, given = _methods(part)
        for name in (name for name in own if name in given):
            method, model = own[name], given[name]
            if isinstance(part, Scenario) and not getattr(model, "__isabstractmethod__", False):
                continue  # it may have a helper of its own by that name
            wanted = inspect.signature(model)
            waits = inspect.iscoroutinefunction(method) and not inspect.iscoroutinefunction(model)
            if waits or (inspect.isgeneratorfunction(method) and wanted.return_annotation is None):
                raise fault(part, name, f"expected {name} to be a plain method, without async or yield")
            needed = [key for key, each in wanted.parameters.items() if each.default is each.empty]
            try:
                inspect.signature(method).bind(*needed)
            except TypeError:
                raise fault(part, name, f"expected {name}({', '.join(needed)})") from None


def idle_methods(config: Settings) -> Iterator[str]:
    """Warns of each that is not dcep's to call, and that its own source never mentions."""
    for part in _plug_ins(config):
        (own, given), source = _methods(part), source_behind(part)
        assert source
        if not (others := own.keys() - {*given, *dir(Component), *getattr(part, "__hooks__", ())}):
            continue
        nodes = [node for _, code in source.modules.values() for node in ast.walk(ast.parse(code))]
        others -= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        others -= {node.value for node in nodes if isinstance(node, ast.Constant)}
        others -= {node.name for node in nodes if isinstance(node, ast.FunctionDef) and node.decorator_list}
        policy = isinstance(part, Policy)
        for name in sorted(others):
            hint = "".join(
                f", unless the class says `{near}s=True`" if near == name else f"; did you mean {near}?"
                for near in get_close_matches(name, [*given, *_ON_REQUEST * policy], 1)
            )
            yield str(fault(part, name, f"nothing calls its method {name}{hint}"))

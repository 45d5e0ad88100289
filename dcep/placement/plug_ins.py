"""The config field that holds any policy, packaged or plug-in: how it is built, and how it is stored."""

import ast
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, SerializationInfo, ValidationError

from dcep.core.settings import choices, component_class, kinds
from dcep.errors import InputError
from dcep.placement.base import Policy
from dcep.placement.guard import own_code, shown
from dcep.placement.plug_in_source import (
    ENTRY_POINTS,
    FOLDER,
    Source,
    entry_points,
    imported,
    own_files,
    plug_in_kinds,
    source_of,
)

DIGEST = "source_digest"  # the key that a plug-in's stored config has beside its settings

_digests: dict[tuple[type[Policy], str], str] = {}  # by class and kind


def plug_in(source: Source, plain: dict[str, Any]) -> Policy:
    """Executes the source, unless `plain` is a stored config of another."""
    kind, settings = plain["kind"], {key: value for key, value in plain.items() if key != DIGEST}
    if plain.get(DIGEST, source.digest) != source.digest:
        raise InputError(
            f"placement={kind}: its source ({shown(source.files[0])}) has changed since the run was planned"
        )
    with own_code(kind, source.files):
        module = imported(source.main, source.modules)
    policy_class = _policy_class(vars(module), source)
    _digests[policy_class, kind] = source.digest
    with own_code(kind, source.files, InputError, ValidationError):
        return _as_stored(policy_class.model_validate(settings), source)


def _policy_class(members: dict[str, Any], source: Source) -> type[Policy]:
    if source.attribute:
        candidates, homes = [members.get(source.attribute)], list(source.modules)
    else:
        candidates, homes = list(members.values()), [source.main]
    classes = [each for each in candidates if isinstance(each, type) and issubclass(each, Policy)]
    own = [each for each in dict.fromkeys(classes) if each.__module__ in homes]
    concrete = [each for each in own if not inspect.isabstract(each)]
    if not own:
        wanted = f"{source.attribute} to be a" if source.attribute else "a"
        raise InputError(f"{shown(source.files[0])}:1: expected {wanted} class that derives from dcep.Policy")
    if not concrete:
        lacking = ", ".join(sorted(own[-1].__abstractmethods__))
        raise InputError(f"{_place(own[-1], source)}: {own[-1].__name__} does not implement {lacking}")
    if len(concrete) > 1:
        names = ", ".join(each.__name__ for each in concrete)
        raise InputError(f"{_place(concrete[1], source)}: expected one policy in a file, found {names}")
    return concrete[0]


def _place(policy_class: type[Policy], source: Source) -> str:
    path, code = source.modules[policy_class.__module__]
    classes = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.ClassDef))
    return f"{shown(path)}:{next((node.lineno for node in classes if node.name == policy_class.__name__), 1)}"


def _as_stored(policy: Policy, source: Source) -> Policy:
    """Jobs get their settings from the stored config, so it must give the same ones in every process."""
    try:
        stored = policy.model_validate(
            json.loads(json.dumps(policy.model_dump(mode="json"), allow_nan=False))
        )
        if dict(stored) == dict(policy) and not any(isinstance(each, set | frozenset) for _, each in policy):
            return stored
    except ValueError:
        pass
    raise InputError(
        f"{_place(type(policy), source)}: expected settings that JSON can hold: "
        "finite numbers, text, booleans, None, lists and dicts"
    )


Builder = Callable[[dict[str, Any]], Policy]


def is_packaged(kind: object) -> bool:
    return kind in kinds(Policy)


def packaged(plain: dict[str, Any]) -> Policy:
    return component_class(Policy, plain.get("kind")).model_validate(plain)  # type: ignore[type-abstract]


def _of_this_project(plain: dict[str, Any]) -> Policy:
    kind, name = plain.get("kind"), plain.get("name")
    _check_no_mistaken_identity(kind, name)
    if is_packaged(kind):
        return packaged(plain)
    if not isinstance(kind, str) or not (source := source_of(kind)):
        known = choices(str(kind), {*kinds(Policy), *plug_in_kinds()})
        raise ValueError(f"{_line_of_kind(name)}unknown kind {kind!r}, with no {FOLDER}/{kind}.py; {known}")
    return plug_in(source, plain)


def _check_no_mistaken_identity(kind: object, name: object) -> None:
    """One policy's results must not pass for another's."""
    files = own_files()
    if is_packaged(kind) and kind in files:
        raise InputError(f"{files[str(kind)]}:1: dcep has a policy {kind} of its own; rename the file")
    if is_packaged(kind) and kind in entry_points():
        entry = f"{kind} = {entry_points()[str(kind)].value}"
        raise InputError(f"the entry point {entry} in {ENTRY_POINTS}: dcep has a policy of that name")
    if isinstance(name, str) and name in files and kind != name:
        raise InputError(f"{_line_of_kind(name)}expected `kind: {name}`, or {files[name]} would not be used")


def _line_of_kind(name: object) -> str:
    """Leads a message, if the option is the project's own."""
    for path in (path for path in FOLDER.glob("*.yaml") if path.stem == name):
        lines = enumerate(path.read_bytes().splitlines(), start=1)
        return f"{path}:{next((number for number, line in lines if b'kind:' in line), 1)}: "
    return ""


_builder: ContextVar[Builder] = ContextVar("builder", default=_of_this_project)


@contextmanager
def built_by(builder: Builder) -> Iterator[None]:
    """For configs that are not the user's own, and so may not choose what is executed."""
    token = _builder.set(builder)
    try:
        yield
    finally:
        _builder.reset(token)


def _built(value: Any) -> Any:
    return _builder.get()(value) if isinstance(value, dict) else value


def _stored(policy: Policy, info: SerializationInfo) -> dict[str, Any]:
    digest = _digests.get((type(policy), policy.kind))  # none for a packaged policy
    return policy.model_dump(mode=info.mode) | ({DIGEST: digest} if digest else {})


AnyPolicy = Annotated[Policy, BeforeValidator(_built), PlainSerializer(_stored, when_used="unless-none")]

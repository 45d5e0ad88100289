"""The config field that holds any policy, packaged or plug-in: how it is built, and how it is stored."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from pydantic import BeforeValidator, PlainSerializer, SerializationInfo

from dcep.core.settings import choices, component_class, kinds
from dcep.errors import InputError
from dcep.placement.base import Policy
from dcep.placement.plug_ins.finding import (
    ENTRY_POINTS,
    FOLDER,
    entry_points,
    own_files,
    plug_in_kinds,
    source_of,
)
from dcep.placement.plug_ins.loading import DIGEST, digest_of, plug_in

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
    digest = digest_of(policy)
    return policy.model_dump(mode=info.mode) | ({DIGEST: digest} if digest else {})


AnyPolicy = Annotated[Policy, BeforeValidator(_built), PlainSerializer(_stored, when_used="unless-none")]

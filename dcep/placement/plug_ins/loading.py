"""From a plug-in's source and settings to its policy."""

import ast
import inspect
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from pydantic import ValidationError

from dcep.errors import InputError
from dcep.placement.base import Policy
from dcep.placement.guard import cause, shown
from dcep.placement.plug_ins.finding import Source
from dcep.placement.plug_ins.importing import imported

DIGEST = "source_digest"  # the key that a plug-in's stored config has beside its settings

_digests: dict[tuple[type[Policy], str], str] = {}  # by class and kind


def digest_of(policy: Policy) -> str | None:
    """None for a packaged policy."""
    return _digests.get((type(policy), policy.kind))


def plug_in(source: Source, plain: dict[str, Any]) -> Policy:
    """Executes the source, unless `plain` is a stored config of another."""
    kind, settings = plain["kind"], {key: value for key, value in plain.items() if key != DIGEST}
    if plain.get(DIGEST, source.digest) != source.digest:
        raise InputError(
            f"placement={kind}: its source ({shown(source.files[0])}) has changed since the run was planned"
        )
    with _own_code(kind, source):
        module = imported(source.main, source.modules)
    policy_class = _policy_class(vars(module), source)
    _digests[policy_class, kind] = source.digest
    with _own_code(kind, source, passing=(InputError, ValidationError)):
        return _as_stored(policy_class.model_validate(settings), source)


@contextmanager
def _own_code(kind: str, source: Source, passing: tuple[type[Exception], ...] = ()) -> Iterator[None]:
    """`passing` are the errors that say well enough what is wrong."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except passing:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"placement={kind}: {cause(error, source.files)}") from error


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

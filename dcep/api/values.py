"""Overrides as Python gives them: words, as on the command line, or a dict of values."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from enum import Enum
from itertools import islice
from typing import Any

import numpy as np

from dcep.api.parts import Passed, is_part, settings_of
from dcep.core.parts import Component
from dcep.errors import InputError
from dcep.study.compose import option_settings
from dcep.study.grid import Point
from dcep.study.options import GROUPS
from dcep.study.overrides import MAX_NESTING, MAX_RUNS, as_override, checked_key, one_value_each, split_words

Overrides = Mapping[str, Any] | Sequence[str]


def run_values(overrides: Overrides, passed: Passed) -> Point:
    if not isinstance(overrides, Mapping):
        return one_value_each(_words(overrides))
    given = dict(_dotted(overrides))
    values = {key: plain(value, key, passed) for key, value in given.items()}
    for group in (key for key in given if isinstance(given[key], Component)):
        values |= {key: own for key, (own,) in _settings(group, [given[group]], passed) if key not in given}
    return values


def sweep_words(overrides: Overrides, passed: Passed) -> list[str]:
    """The command line's words for it, which a sweep's archive records."""
    if not isinstance(overrides, Mapping):
        return _words(overrides)
    given = {key: _axis(key, value) for key, value in _dotted(overrides)}
    axes: dict[str, Sequence[Any]] = {
        key: own if isinstance(own, range) else [plain(each, key, passed) for each in own]
        for key, own in given.items()
    }
    zips: list[list[str]] = list(axes.pop("zip", []))
    for group in (key for key in GROUPS if any(isinstance(each, Component) for each in given.get(key, ()))):
        settings = {key: own for key, own in _settings(group, given[group], passed) if key not in given}
        axes |= settings
        if settings and len(given[group]) > 1:  # each instance keeps its own
            zips += [] if any(group in keys for keys in zips) else [[group]]
            next(keys for keys in zips if group in keys).extend(settings)
    return [*map(as_override, axes, axes.values()), *(as_override("zip", [keys]) for keys in zips)]


def _words(overrides: object) -> list[str]:
    if isinstance(overrides, str):
        return split_words(overrides)
    words: list[Any] = (
        list(overrides) if isinstance(overrides, Iterable) and not is_part(overrides) else [overrides]
    )
    for word in (word for word in words if not isinstance(word, str)):
        raise InputError(f"overrides: expected a dict, or words such as 'seed=3'; found {word!r:.60}")
    return words


def _dotted(overrides: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """A dict under a key without dots gives that block's keys."""
    for given, value in overrides.items():
        key = checked_key(given)
        if isinstance(value, Mapping) and value and "." not in key and key != "exclude":
            yield from ((checked_key(f"{key}.{inner}"), each) for inner, each in value.items())
        else:
            yield key, value


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not (isinstance(value, str | bytes | Mapping) or is_part(value))


def _items(key: str, many: Iterable[Any]) -> list[Any]:
    if isinstance(many, set | frozenset):
        raise InputError(f"{key}: a set has no order; use a list")
    if len(items := list(islice(many, MAX_RUNS + 1))) > MAX_RUNS:
        raise InputError(f"{key}: may have at most {MAX_RUNS:,} values")
    return items


def _axis(key: str, value: Any) -> Sequence[Any]:
    values = value if isinstance(value, range) else _items(key, value) if _is_many(value) else [value]
    if not values:
        raise InputError(f"{key}: has no values")
    return [values] if key == "zip" and not all(map(_is_many, values)) else values


def plain(value: Any, key: str, passed: Passed, depth: int = 0) -> Any:
    """As the parser of overrides would give it. A part is its kind."""
    if depth > MAX_NESTING:
        raise InputError(f"{key}: a value may have {MAX_NESTING} levels of brackets")
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Enum):
        value = value.value
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike | date):
        return value.isoformat() if isinstance(value, date) else os.fspath(value)
    if is_part(value):
        return passed.add(value, key)
    if isinstance(value, Mapping):
        return {
            plain(inner, key, passed, depth + 1): plain(
                each, inner if key == "exclude" else key, passed, depth + 1
            )
            for inner, each in value.items()
        }
    if _is_many(value):
        return [plain(each, key, passed, depth + 1) for each in _items(key, value)]
    expected = "an option's name or a part" if key in GROUPS else "a number, text, path, None, list or dict"
    raise InputError(f"{key}: expected {expected}, found {value!r:.60}")


def _settings(group: str, options: Sequence[Any], passed: Passed) -> Iterator[tuple[str, list[Any]]]:
    """Each key in which an instance differs from its class, with its value for each option that has it."""
    names = [plain(each, group, passed) for each in options]
    with passed.offered():
        usual = [
            {f"{group}.{key}": own for key, own in option_settings(group, name).items()} for name in names
        ]
    settings = [defaults | settings_of(each) for defaults, each in zip(usual, options, strict=True)]
    pairs = zip(settings, usual, strict=True)
    for key in {key: None for own, defaults in pairs for key in own if own[key] != defaults.get(key, ...)}:
        yield key, [own.get(key) for own in settings]

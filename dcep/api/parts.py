"""Parts that are passed as classes or instances. For one call, they are plug-ins like any other."""

import inspect
import os
import pickle
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dcep.api.cells.definitions import NoSource
from dcep.api.cells.source import stand_in, written_source
from dcep.core.blame import ORIGINS, place_of
from dcep.core.parts import Component, kind_of
from dcep.core.sources import Source, handed_on, offered
from dcep.errors import InputError
from dcep.study.compose import notice_edits
from dcep.study.options import PLUGGABLE
from dcep.study.overrides import as_overrides

Part = Component | type[Component]


def is_part(value: object) -> bool:
    return issubclass(class_of(value), Component)


def class_of(part: Any) -> Any:
    return part if isinstance(part, type) else type(part)


def settings_of(part: object) -> dict[str, Any]:
    """Those of an instance, by dotted key."""
    if not isinstance(part, Component):
        return {}
    plain = part.model_dump(mode="json", exclude={"kind", "name"})
    return {f"{part.GROUP}.{key}": value for key, value in plain.items()}


class Passed:
    """The parts of one call, as they are at its start."""

    def __init__(self, parts: Iterable[Part] = ()) -> None:
        self._sources: dict[str, Source] = {}  # by GROUP=KIND
        self._lacking: dict[str, str] = {}  # why one of those is only a stand-in
        self._random = _random_state()
        for part in [parts] if is_part(parts) or not isinstance(parts, Iterable) else parts:
            self.add(part, "parts")
            if isinstance(part, Component) and dict(part) != dict(type(part).model_construct()):
                how = (
                    f"pass it as the value of {part.GROUP}"
                    if part.GROUP in PLUGGABLE
                    else "make them its defaults"
                )
                raise InputError(f"parts: the settings of this {type(part).__name__} would be lost; {how}")

    def add(self, part: Any, key: str) -> str:
        """Gives its kind. `key` is where it was passed."""
        own = class_of(part)
        if not (is_part(part) and own.GROUP):
            raise InputError(
                f"{key}: expected a class that derives from one such as dcep.Policy, found {part!r:.60}"
            )
        if key not in ("parts", own.GROUP) or key not in ("parts", *PLUGGABLE):
            how = f"as the value of {own.GROUP}" if own.GROUP in PLUGGABLE else f"in parts=[{own.__name__}]"
            raise InputError(f"{key}: {own.__name__} belongs to the group {own.GROUP}; pass it {how}")
        kind = kind_of(own)
        name, earlier = f"{own.GROUP}={kind}", self._sources.get(f"{own.GROUP}={kind}")
        if earlier and earlier.part is not own:
            raise InputError(f"{key}: two classes would both be {name}; rename one")
        if not earlier and own.MEMBERS.get(kind) is not own:
            try:
                self._sources[name] = written_source(own)
            except NoSource as why:
                self._sources[name], self._lacking[name] = stand_in(own, str(why)), str(why)
            ORIGINS.update(self._sources[name].origins)
        if inspect.isabstract(own):
            lacking = ", ".join(sorted(own.__abstractmethods__))
            raise InputError(
                f"{place_of(self._sources[name].files[0], 1)}: {own.__name__} does not implement {lacking}"
            )
        return kind

    @contextmanager
    def offered(self) -> Iterator[None]:
        """With the project's files as they are now."""
        try:
            with offered(self._sources.values()):
                notice_edits()
                yield
        except OSError as error:
            raise InputError(
                f"{error.filename}: {error.strerror}" if error.filename else str(error)
            ) from error

    @contextmanager
    def handed_on(self, folder: Path | None = None) -> Iterator[dict[str, str]]:
        """To other processes too, which takes their source."""
        for name, why in self._lacking.items():
            file = f"config/{name.replace('=', '/')}.py"
            raise InputError(f"{name}: other processes need its source, but {why}. Or move it to {file}")
        with self.offered(), handed_on(folder) as variables:
            yield variables

    def uncovered(self, used: Iterable[Source]) -> Iterator[str]:
        """After a run: why the digests of those that it `used` may not stand for what they did."""
        for source in (each for each in used if each.part):
            if why := self._lacking.get(str(source)) or _change_in(source):
                yield f"{source}: {why}"
            elif _random_state() != self._random:
                yield f"{source}: the run drew from the global generator of `random` or numpy"


def _change_in(source: Source) -> str | None:
    try:
        if source.part and written_source(source.part).digest == source.digest:
            return None
    except NoSource:
        pass
    return "it changed a variable that outlives the run"


def _random_state() -> object:
    return random.getstate(), pickle.dumps(np.random.get_state())


def conform(part: str | Part, *overrides: str, parts: Iterable[Part] = ()) -> str:
    """Tests a class, or `GROUP=NAME` of the project in the working directory, and says what was checked.

    The name will do for a policy, or for the only plug-in of that name. `parts` are as for `dcep.run`.
    Raises AssertionError if it does not conform, or cannot be run.
    """
    from unittest.mock import patch

    from dcep.study import conformance

    __tracebackhide__ = True  # from pytest
    passed = Passed(parts)
    name = part if isinstance(part, str) else passed.add(part, "parts")
    with passed.handed_on() as variables, patch.dict(os.environ, variables):
        name = name if isinstance(part, str) else f"{part.GROUP}={name}"
        return conformance.conform(name, *as_overrides(settings_of(part)), *overrides)

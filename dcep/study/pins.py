"""A study's own defaults, which keep its model as it is when dcep's change."""

from collections.abc import Sequence
from typing import Any

from dcep.errors import InputError
from dcep.study.compose import composed
from dcep.study.grid import Point
from dcep.study.options import GROUPS
from dcep.study.overrides import one_value_each


class Pins:
    def __init__(self, overrides: Sequence[str]) -> None:
        self._values = one_value_each(overrides)
        self._by_options: dict[tuple[tuple[str, Any], ...], Point] = {}

    def under(self, point: Point) -> Point:
        """The point, with the pins for the other keys that its run has."""
        options = tuple((key, value) for key, value in (self._values | point).items() if key in GROUPS)
        if self._values and options not in self._by_options:
            plain = _composed(dict(options), point)
            self._by_options[options] = {
                key: value for key, value in self._values.items() if _has(plain, key)
            }
        return self._by_options.get(options, {}) | point

    def unused(self) -> list[str]:
        return [key for key in self._values if not any(key in pins for pins in self._by_options.values())]


def _composed(options: Point, point: Point) -> dict[str, Any]:
    """The first try is what the run itself asks of Hydra, which is slow, and is cached."""
    try:
        return composed(options)
    except InputError:  # its sort of run may lack a pinned group
        chosen = {key: value for key, value in options.items() if key in point}
        groups = composed(chosen).keys()
        return composed({key: value for key, value in options.items() if key in groups} | chosen)


def _has(plain: Any, key: str) -> bool:
    first, _, rest = key.partition(".")
    return isinstance(plain, dict) and first in plain and (not rest or _has(plain[first], rest))

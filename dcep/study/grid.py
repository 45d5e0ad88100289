"""A sweep's overrides as a grid: its axes, the keys that vary together, and the points that are left out."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from dcep.core.settings import choices
from dcep.errors import InputError
from dcep.study.compose import option_settings
from dcep.study.options import GROUPS
from dcep.study.overrides import Axes, parse_override

Point = dict[str, Any]  # a value for each key


@dataclass(frozen=True)
class Grid:
    axes: Axes = field(default_factory=dict)
    zips: list[list[str]] = field(default_factory=list)
    exclusions: list[Point] = field(default_factory=list)
    until: dict[str, Any] = field(default_factory=dict)  # when to stop adding seeds

    @classmethod
    def parse(cls, overrides: Iterable[str]) -> "Grid":
        """A later override of a key replaces an earlier one, but each `zip` and `exclude` counts."""
        grid = cls()
        for key, values in map(parse_override, overrides):
            if key == "zip":
                grid.zips.extend(map(_zipped_keys, values))
            elif key == "exclude":
                grid.exclusions.extend(map(_exclusion, values))
            elif key.partition(".")[0] == "until":
                if key == "until" or len(values) > 1:
                    raise InputError(f"{key}: expected one value each, as in until.metric=delivery_ratio")
                grid.until[key.removeprefix("until.")] = values[0]
            else:
                grid.axes.pop(key, None)
                grid.axes[key] = values
        return grid

    def __or__(self, later: "Grid") -> "Grid":
        return Grid(
            self._fitted_to(later.axes) | later.axes,
            self.zips + [keys for keys in later.zips if keys not in self.zips],
            self.exclusions + later.exclusions,
            self.until | later.until,
        )

    def _fitted_to(self, later: Axes) -> Axes:
        """Less the keys of options that are replaced. Zipped keys follow one whose values are narrowed."""
        zipped = {key for keys in self.zips for key in keys}
        axes = {
            key: values for key, values in self.axes.items() if key in zipped or not self._lapses(key, later)
        }
        for keys in (keys for keys in self.zips if len({len(axes.get(key, ())) for key in keys}) == 1):
            changed = [key for key in keys if key in later and key in axes]
            if len(changed) == 1 and all(axes[changed[0]].count(value) == 1 for value in later[changed[0]]):
                places = [axes[changed[0]].index(value) for value in later[changed[0]]]
                axes |= {key: [axes[key][place] for place in places] for key in keys}
        return axes

    def _lapses(self, key: str, later: Axes) -> bool:
        group, _, rest = key.partition(".")
        if not (rest and group in GROUPS and group in later and group in self.axes):
            return False
        kept = any(_has_key(option, key) for option in later[group])
        return not kept and any(_has_key(option, key) for option in self.axes[group])

    def without(self, *keys: str) -> "Grid":
        return replace(self, axes={key: values for key, values in self.axes.items() if key not in keys})

    def with_seeds(self, count: int) -> "Grid":
        """Its own seeds, and then those after the highest."""
        seeds = list(dict.fromkeys(self.axes["seed"]))
        more = range(max(seeds) + 1, max(seeds) + 1 + count - len(seeds))
        return replace(self, axes=self.axes | {"seed": [*seeds, *more]})

    def size(self) -> int:
        """Before exclusions."""
        return math.prod(len(self.axes[keys[0]]) for keys in self._dimensions())

    def points(self, warnings: dict[str, None]) -> Iterator[Point]:
        """The seed varies fastest. Where options are swept, a key goes to those of them that have it."""
        lacking, dimensions = self._lacking(warnings), self._dimensions()
        keys = [key for dimension in dimensions for key in dimension]
        steps = (zip(*(self.axes[key] for key in dimension), strict=True) for dimension in dimensions)
        for combination in product(*steps):
            point = dict(zip(keys, (value for step in combination for value in step), strict=True))
            for key, option in lacking:
                if point[key.partition(".")[0]] == option:
                    del point[key]
            if not any(_excludes(exclusion, point) for exclusion in self.exclusions):
                yield point

    def _dimensions(self) -> list[list[str]]:
        """The keys, in groups that vary together."""
        together: dict[str, list[str]] = {}
        for keys in self.zips:
            for key in keys:
                if key not in self.axes:
                    raise InputError(f"zip: the sweep gives {key} no values; {choices(key, self.axes)}")
                if key in together:
                    raise InputError(f"zip: {key} is named twice; list the keys that go together in one zip")
                together[key] = keys
            if len({len(self.axes[key]) for key in keys}) > 1:
                counts = ", ".join(f"{key} has {len(self.axes[key])}" for key in keys)
                raise InputError(f"zip: expected equally many values, but {counts}")
        groups = dict.fromkeys(tuple(together.get(key, [key])) for key in self.axes)
        return sorted(map(list, groups), key=lambda keys: "seed" in keys)

    def _lacking(self, warnings: dict[str, None]) -> list[tuple[str, Any]]:
        """Each key, with each swept option that does not have it."""
        lacking = []
        for key in self.axes:
            group, _, rest = key.partition(".")
            if rest and group in GROUPS and len(self.axes.get(group, ())) > 1:
                swept = list(dict.fromkeys(map(str, self.axes[group])))
                without = [name for name in swept if not _has_key(name, key)]
                if 0 < len(without) < len(swept):
                    lacking += [(key, option) for option in without]
                    if without != ["none"]:  # a baseline, of which nobody expects settings
                        options = ", ".join(without)
                        warnings[f"{key} does not apply to {options}, and is left out there"] = None
        return lacking


def _has_key(option: Any, key: str) -> bool:
    """`key` begins with the option's group."""
    group, own, *_ = key.split(".")
    return own in option_settings(group, option)


def check_exclusions(grids: list[Grid]) -> None:
    """A misspelt key or value would silently exclude nothing."""
    for key, named in (item for grid in grids for exclusion in grid.exclusions for item in exclusion.items()):
        values = [value for grid in grids for value in grid.axes.get(key, ())]
        if not values:
            known = {other for grid in grids for other in grid.axes}
            raise InputError(f"exclude: the sweep gives {key} no values; {choices(key, known)}")
        for value in named if isinstance(named, list) and named and named not in values else [named]:
            if value not in values:
                hint = choices(str(value), set(map(str, values[:20])))
                raise InputError(f"exclude: {key} is never {value!r} in this sweep; {hint}")


def _excludes(exclusion: Point, point: Point) -> bool:
    """A list stands for any of its items, or for itself."""
    return all(
        key in point and (point[key] == named or (isinstance(named, list) and point[key] in named))
        for key, named in exclusion.items()
    )


def _zipped_keys(value: Any) -> list[str]:
    if not isinstance(value, list) or len(value) < 2 or not all(isinstance(key, str) for key in value):
        raise InputError("zip: expected two keys or more, as in 'zip=[scenario.nodes,scenario.width_m]'")
    return value


def _exclusion(value: Any) -> Point:
    if not isinstance(value, dict) or not value:
        raise InputError(
            "exclude: expected keys and values, in quotes as in 'exclude={placement:centralized,seed:[1,2]}'"
        )
    return {str(key): named for key, named in value.items()}

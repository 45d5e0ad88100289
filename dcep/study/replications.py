"""From a grid's points to runs. What runs have in common is composed, checked and written only once."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from dcep.core.files import identifier, identifier_of_json
from dcep.core.parts import source_behind
from dcep.core.settings import Settings
from dcep.errors import InputError
from dcep.scenario.roles import Roles
from dcep.sim.applications import keys_of
from dcep.sim.config import RunConfig
from dcep.sim.run import completed, parsed, warnings
from dcep.study.cache import Run
from dcep.study.compose import composed, resolved, run_config
from dcep.study.grid import Point
from dcep.study.options import GROUPS, has_key, value_at
from dcep.study.overrides import one_value_each


class _Dumps:
    """Of configs, whose blocks are mostly the same objects. It keeps those, so that their ids stay theirs."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[str, str, int], tuple[object, Any]] = {}
        self._texts: dict[tuple[str, int], tuple[object, str]] = {}

    def plain(self, config: RunConfig, mode: str) -> dict[str, Any]:
        """As `model_dump` gives it."""
        blocks = vars(config)
        places = {key: (mode, key, id(blocks[key])) for key in keys_of(blocks)}
        if new := {key for key, place in places.items() if place not in self._blocks}:
            dump = config.model_dump(mode=mode, include=new)
            self._blocks |= {places[key]: (blocks[key], dump[key]) for key in new}
        return {key: self._blocks[place][1] for key, place in places.items()}

    def around_seed(self, plain: dict[str, Any]) -> tuple[str, str]:
        """Its JSON with sorted keys: before the seed's value, and after it."""
        keys = sorted(plain)
        texts, at = [self._text(key, plain[key]) for key in keys], keys.index("seed")
        return "{" + ", ".join([*texts[:at], '"seed": ']), ", ".join(["", *texts[at + 1 :]]) + "}"

    def _text(self, key: str, value: Any) -> str:
        if (place := (key, id(value))) not in self._texts:
            self._texts[place] = value, f'"{key}": {json.dumps(value, sort_keys=True, allow_nan=False)}'
        return self._texts[place][1]


class Cell:
    """A checked config, which stands for all that differ from it only in their seed."""

    def __init__(self, config: RunConfig, dumps: _Dumps) -> None:
        self.config, self.inputs = config, list(config.inputs())
        stored, self._dump = dumps.plain(config, "json"), dumps.plain(config, "python")
        self._stored, self._identity = dumps.around_seed(stored), dumps.around_seed(config.identity(stored))

    def run(self, seed: int) -> Run:
        identity, stored = str(seed).join(self._identity), str(seed).join(self._stored)
        return Run.of(self.config, identifier_of_json(identity), stored)

    def values(self, keys: Sequence[str]) -> dict[str, Any]:
        return {key: in_table(value_at(self._dump, key)) for key in keys}


def in_table(value: Any) -> Any:
    """The runs table has lists and mappings as JSON."""
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list | tuple) else value


class Planned(NamedTuple):
    point: Point
    cell: Cell
    seed: int
    run: Run

    def stand_in(self, point: Point, error: InputError) -> "Planned":
        """For a run of the same grid that has no config, and only needs its row among the failures."""
        id = identifier([point, str(error)])
        return self._replace(point=point, run=Run(id, "{}", id, str(error)))


class _First(NamedTuple):
    """Of the runs of a point, the seed aside."""

    pinned: Point
    unchecked: RunConfig
    cell: Cell


class Replications:
    def __init__(self, pins: Sequence[str]) -> None:
        self.pins = _Pins(pins)
        self.cells: list[Cell] = []
        self._to_warn_of: list[RunConfig] = []
        self._first: dict[str, _First] = {}  # by point
        self._blocks: dict[tuple[str, str], Settings] = {}  # validated, by key and content
        self._dumps = _Dumps()
        self._roles: dict[tuple[int, int], Roles] = {}  # by scenario and seed

    def planned(self, point: Point) -> Planned:
        unseeded, seed = repr(point | {"seed": None}), point.get("seed")
        if (first := self._first.get(unseeded)) and type(seed) is int and abs(seed) < 2**63:
            point, cell = first.pinned | point, self._with_seed(first, seed)
        else:
            plain = composed(point := self.pins.under(point))
            unchecked = self._parsed(filled := resolved(plain))
            cell, seed = self._cell(completed(unchecked)), unchecked.seed
            self._to_warn_of.append(cell.config)
            if filled is plain:  # else other keys may follow the seed
                self._first[unseeded] = _First(point, unchecked, cell)
        return Planned(point, cell, seed, cell.run(seed))

    def warnings(self) -> list[str]:
        return warnings(*self._to_warn_of)

    def _parsed(self, plain: dict[str, Any]) -> RunConfig:
        """A sweep has far fewer different blocks than configs."""
        keys = {key: (key, repr(block)) for key, block in plain.items() if isinstance(block, dict)}
        config = parsed(plain | {key: self._blocks[at] for key, at in keys.items() if at in self._blocks})
        self._blocks |= {keys[key]: own for key, own in config if key in keys and isinstance(own, Settings)}
        return config

    def _cell(self, config: RunConfig) -> Cell:
        self.cells.append(Cell(config, self._dumps))
        return self.cells[-1]

    def _with_seed(self, first: _First, seed: int) -> Cell:
        """A seed bears on the checks only through the roles that it draws."""
        cell, usual = first.cell, first.cell.config
        if (roles := self._roles_of(cell, seed)) == self._roles_of(cell, usual.seed):
            if usual.mobile_query or source_behind(usual.scenario):  # these may warn of the movement
                self._to_warn_of.append(usual.model_copy(update={"seed": seed}))
            return cell
        self._to_warn_of.append(config := completed(first.unchecked.model_copy(update={"seed": seed}), roles))
        return cell if config.model_copy(update={"seed": usual.seed}) == usual else self._cell(config)

    def _roles_of(self, cell: Cell, seed: int) -> Roles:
        if (place := (id(cell.config.scenario), seed)) not in self._roles:
            self._roles[place] = cell.config.scenario.checked_roles(seed)
        return self._roles[place]


class _Pins:
    """A study's own defaults, which keep its model as it is when dcep's change."""

    def __init__(self, overrides: Sequence[str]) -> None:
        self._values = one_value_each(overrides)
        self._by_options: dict[object, Point] = {}

    def under(self, point: Point) -> Point:
        """The point, with the pins for the other keys that its run has."""
        options = tuple((key, value) for key, value in (self._values | point).items() if key in GROUPS)
        classes = {key: value for key, value in point.items() if key.startswith("scenario.classes")}
        if self._values and (known := (options, repr(classes))) not in self._by_options:
            self._by_options[known] = self._fitting(dict(options), point)
        return self._by_options[known] | point if self._values else point

    def _fitting(self, options: Point, point: Point) -> Point:
        plain = _composed(options, point)
        pins = {key: value for key, value in self._values.items() if has_key(plain, key)}
        # Only a checked config has the keys of its classes, and of the backhaul that they bring.
        later = {k: v for k, v in self._values.items() if k.startswith(("backhaul.", "scenario.classes."))}
        with suppress(InputError):  # which the run itself will report
            plain = run_config(pins | point).model_dump(mode="json") if later else {}
            pins |= {key: value for key, value in later.items() if has_key(plain, key)}
        return pins

    def unused(self) -> list[str]:
        return [key for key in self._values if not any(key in pins for pins in self._by_options.values())]


def _composed(options: Point, point: Point) -> dict[str, Any]:
    """The first try is what the run itself asks of Hydra, and so is cached."""
    try:
        return composed(options)
    except InputError:  # its applications may lack a pinned group
        chosen = {key: value for key, value in options.items() if key in point}
        groups = composed(chosen).keys()
        return composed({key: value for key, value in options.items() if key in groups} | chosen)

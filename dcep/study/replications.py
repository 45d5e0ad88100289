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
from dcep.sim.config import RunConfig
from dcep.sim.run import completed, parsed, warnings
from dcep.study.cache import Run
from dcep.study.compose import composed, resolved, run_config
from dcep.study.grid import Point
from dcep.study.options import GROUPS, has_key, value_at
from dcep.study.overrides import one_value_each


class _AroundSeed(NamedTuple):
    """A config's JSON, with sorted keys."""

    before: str
    after: str

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "_AroundSeed":
        before, after = (
            json.dumps({k: v for k, v in plain.items() if side(k)}, sort_keys=True, allow_nan=False)[1:-1]
            for side in ("seed".__gt__, "seed".__lt__)
        )
        return cls(f'{{{before}, "seed": ', f", {after}}}" if after else "}")

    def text(self, seed: int) -> str:
        return f"{self.before}{seed}{self.after}"


class Cell:
    """A checked config, which stands for all that differ from it only in their seed."""

    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self.inputs = list(config.inputs())
        stored = config.model_dump(mode="json")
        self._stored, self._identity = _AroundSeed.of(stored), _AroundSeed.of(config.identity(stored))
        self.scenario = json.dumps(stored["scenario"])

    def run(self, seed: int) -> Run:
        return Run.of(self.config, identifier_of_json(self._identity.text(seed)), self._stored.text(seed))

    def values(self, keys: Sequence[str]) -> dict[str, Any]:
        dump = self.config.model_dump(include={key.partition(".")[0] for key in keys})
        return {key: in_table(value_at(dump, key)) for key in keys}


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
        self._roles: dict[tuple[str, int], Roles] = {}  # by scenario and seed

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
        self.cells.append(Cell(config))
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
        if (cell.scenario, seed) not in self._roles:
            self._roles[cell.scenario, seed] = cell.config.scenario.checked_roles(seed)
        return self._roles[cell.scenario, seed]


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

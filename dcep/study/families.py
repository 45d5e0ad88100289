"""Plans runs by families that differ only in their seed, so that each is composed and written out once."""

import json
from typing import Any, NamedTuple

from dcep.core.files import identifier
from dcep.sim.config import RunConfig
from dcep.sim.run import checked
from dcep.study.cache import Run
from dcep.study.compose import composed, resolved
from dcep.study.grid import Point


class Planned(NamedTuple):
    point: Point
    config: RunConfig
    run: Run
    dump: dict[str, Any]  # of the config


class _Family:
    def __init__(self, config: RunConfig) -> None:
        self.config = config
        self._identity, self._dump = config.identity(), config.model_dump()
        plain = json.loads(config.to_json())
        self._before = json.dumps({key: value for key, value in plain.items() if key < "seed"})[:-1]
        after = {key: value for key, value in plain.items() if key > "seed"}
        self._after = ", " * bool(after) + json.dumps(after)[1:]

    def planned(self, point: Point, config: RunConfig) -> Planned:
        """With what the config's own `run_id`, `to_json` and `model_dump` would give."""
        seed = {"seed": config.seed}
        as_json = f'{self._before}, "seed": {config.seed}{self._after}'
        run = Run.of(config, identifier(self._identity | seed), as_json)
        return Planned(point, config, run, self._dump | seed)


class Families:
    def __init__(self) -> None:
        self._known: dict[str, _Family] = {}  # by their point, less the seed

    def planned(self, point: Point) -> Planned:
        unseeded = repr(point | {"seed": None})
        if (family := self._known.get(unseeded)) and (config := family.config.with_seed(point.get("seed"))):
            return family.planned(point, config)
        plain = composed(point)
        filled = resolved(plain)
        family = _Family(checked(filled))
        if filled is plain:  # else other keys may follow the seed
            self._known[unseeded] = family
        return family.planned(point, family.config)

"""Configs that differ only in their seed. Writing out a config is most of the cost of planning its run."""

import json
from typing import Any

from dcep.identity import identifier
from dcep.simulation.base import Config


class Family:
    """Gives for any seed what `run_id` and `to_json` would."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._identity = config.identity()
        plain = json.loads(config.to_json())
        self._before = json.dumps({key: value for key, value in plain.items() if key < "seed"})[:-1]
        after = {key: value for key, value in plain.items() if key > "seed"}
        self._after = ", " * bool(after) + json.dumps(after)[1:]
        self.dump: dict[str, Any] = config.model_dump()

    def run_id(self, seed: int) -> str:
        return identifier(self._identity | {"seed": seed})

    def to_json(self, seed: int) -> str:
        return f'{self._before}, "seed": {seed}{self._after}'


class Families:
    def __init__(self) -> None:
        self._by_scenario: dict[int, Family] = {}

    def of(self, config: Config) -> Family:
        """`Config.with_seed` keeps a config's parts, and any other config has its own."""
        if id(config.scenario) not in self._by_scenario:
            self._by_scenario[id(config.scenario)] = Family(config)
        return self._by_scenario[id(config.scenario)]

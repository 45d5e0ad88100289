"""What runs have in common if only their nodes' software differs: movement, readings and the ground truth."""

import json
import re
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

T = TypeVar("T")

# What is shared may depend on any other key. If it needs one of these, its own key must say so.
SOFTWARE = {
    *("placement", "adaptation", "migration", "objective", "constraints", "communication", "transport"),
    *("cep", "splitting", "activation", "resource_manager", "data_store", "dispatcher", "middleware"),
    *("buffer_s", "linger_s"),
}


_SEED = re.compile(r', "seed": (-?\d+)(?=[,}])')


def setting_of(config: str) -> Hashable:
    """Of a config as JSON. Runs with equal ones may share."""
    parts = _SEED.split(config)  # a sweep's seeds are many, and need not each be parsed
    return _without_software(', "seed": 0'.join(parts[::2])), *parts[1::2]


@lru_cache(maxsize=16)
def _without_software(config: str) -> str:
    return repr([item for item in json.loads(config).items() if item[0] not in SOFTWARE])


class Shared(dict[Hashable, Any]):
    """By runs of one setting, which must not change what they get."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self:
            self[key] = make()
        return self[key]  # type: ignore[no-any-return]

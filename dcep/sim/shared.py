"""What runs have in common if only their nodes' software differs: movement, readings and the ground truth."""

import json
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

# What is shared may depend on any other key. If it needs one of these, its own key must say so.
SOFTWARE = {
    *("placement", "adaptation", "migration", "objective", "constraints", "communication", "transport"),
    *("cep", "splitting", "activation", "resource_manager", "data_store", "dispatcher", "middleware"),
    *("buffer_s", "linger_s"),
}


def setting_of(config: str) -> str:
    """Of a config as JSON. Runs with equal ones may share."""
    return repr([item for item in json.loads(config).items() if item[0] not in SOFTWARE])


class Shared(dict[Hashable, Any]):
    """By runs of one setting, which must not change what they get."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self:
            self[key] = make()
        return self[key]  # type: ignore[no-any-return]

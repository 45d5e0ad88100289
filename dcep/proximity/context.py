"""What all nodes' services share."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from itertools import count

from dcep.middleware.medium import Medium
from dcep.proximity.messages import Flood, Log
from dcep.proximity.settings import ServiceSettings


@dataclass(frozen=True)
class Context:
    medium: Medium
    log: Log
    settings: ServiceSettings
    range_m: float  # of the radio, which a node knows of its own
    seed: int
    broadcast: Callable[[int, Flood], None]  # from a node
    down: Container[int]
    # Each stands for a node's address and a count of its own.
    offer_ids: Iterator[int] = field(default_factory=count)
    subscription_ids: Iterator[int] = field(default_factory=count)
    publication_ids: Iterator[int] = field(default_factory=count)
    flood_keys: Iterator[int] = field(default_factory=count)

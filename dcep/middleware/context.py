"""What all nodes of a run share: the medium, the log, and the facts that they are deployed with."""

from collections.abc import Iterator
from dataclasses import dataclass

from dcep.middleware.medium import Medium
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings


@dataclass(frozen=True)
class Context:
    medium: Medium
    log: Log
    settings: MiddlewareSettings
    sources: dict[str, int]
    buffer_ns: int
    seed: int
    event_ids: Iterator[int]

"""What all nodes of a run share: the medium, the log, and the facts that they are deployed with."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from dcep.middleware.medium import Medium
from dcep.middleware.records import Log
from dcep.middleware.settings import MiddlewareSettings, ProcessingSettings


@dataclass(frozen=True)
class Context:
    medium: Medium
    log: Log
    settings: MiddlewareSettings
    processing: ProcessingSettings
    speed: Callable[[int], float]  # of a node
    sources: dict[str, int]
    payload_bytes: dict[str, int]  # by stream, where there are any
    buffer_ns: int
    seed: int
    readings: int  # in the whole run: sets the limits of queries, and is hidden from policies
    event_ids: Iterator[int]

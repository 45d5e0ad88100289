"""What mobile queries log. Field names are the archive's column names."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from dcep.cep.events import Event
from dcep.traces.movement import Point
from dcep.units import NEVER


@dataclass(eq=False)
class Range:
    """Its results are those of the readings inside it from `from_ns` to before `end_ns`."""

    query_id: int
    range_id: int
    centre: Point
    from_ns: int
    time_ns: int  # of the switch to it
    generation: int  # of the request that answers it
    prepared: bool
    end_ns: int = NEVER
    caught_up_ns: int | None = None  # when the application had all results from before the switch
    closed_ns: int | None = None  # and all the others; None if the consumer gave up


class Computation(NamedTuple):
    time_ns: int
    query_id: int
    generation: int
    x_m: float
    y_m: float
    from_ns: int
    serving_query_id: int
    serving_generation: int


class Log(Protocol):
    def switched(self, range: Range) -> None:
        """The consumer goes on filling it in."""

    def computed(self, computation: Computation) -> None: ...

    def answered(self, time_ns: int, range: Range, event: Event) -> None:
        """The application receives a result."""

from enum import Enum, auto
from typing import Annotated, ClassVar

from pydantic import Field

from dcep.settings import Component, Integer


class Events(Enum):
    """What becomes of those that a moving operator holds."""

    DROPPED = auto()
    SENT = auto()
    FETCHED = auto()  # by the new host, from the nodes that made them


class Migration(Component):
    state_bytes: Annotated[Integer, Field(ge=0, le=100_000_000)] = 0

    events: ClassVar[Events] = Events.SENT
    overlaps: ClassVar[bool] = False  # whether the old instance runs on until the new one does

from typing import ClassVar

from dcep.settings import Capacity, Component


class DataStore(Component):
    capacity_events: Capacity = None

    survives_crash: ClassVar[bool]  # whether events do, stored, unsent or inside operators

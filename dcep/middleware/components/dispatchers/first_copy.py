"""An operator gets each event once, from whichever replica is first."""

from collections.abc import Callable

from dcep.cep.buffer import Parcel, Sightings
from dcep.middleware.components.dispatchers.base import Dispatcher


class FirstCopy(Dispatcher):
    def filter(self) -> Callable[[Parcel], bool]:
        return Sightings().is_new

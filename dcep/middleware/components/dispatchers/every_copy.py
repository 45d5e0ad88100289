"""An operator takes each replica's copy for an event of its own, so duplicates multiply up the tree."""

from collections.abc import Callable

from dcep.cep.buffer import Parcel
from dcep.middleware.components.dispatchers.base import Dispatcher


class EveryCopy(Dispatcher):
    def filter(self) -> Callable[[Parcel], bool]:
        return lambda parcel: True

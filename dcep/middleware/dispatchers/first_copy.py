"""An operator gets each event once, from whichever replica is first."""

from collections.abc import Callable

from dcep.cep.buffer import Identity, Parcel
from dcep.middleware.dispatchers.base import Dispatcher


class FirstCopy(Dispatcher):
    def filter(self) -> Callable[[Parcel], bool]:
        seen: set[Identity] = set()

        def is_new(parcel: Parcel) -> bool:
            known = len(seen)
            seen.add(parcel.identity())
            return len(seen) > known

        return is_new

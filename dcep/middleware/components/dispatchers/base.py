from abc import abstractmethod
from collections.abc import Callable

from dcep.cep.buffer import Parcel
from dcep.settings import Component


class Dispatcher(Component):
    @abstractmethod
    def filter(self) -> Callable[[Parcel], bool]:
        """For one input: whether the operator is to have a parcel's event."""

from abc import abstractmethod
from typing import Annotated

from pydantic import Field

from dcep.settings import Component, Number

Share = Annotated[Number, Field(ge=0, le=1)]


class ResourceManager(Component):
    memory_above: Share = 0.9

    def memory_is_scarce(self, used_share: float) -> bool:
        return used_share > self.memory_above

    @abstractmethod
    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool: ...

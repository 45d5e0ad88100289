"""A battery is to last a mission: energy is scarce while the node has used more than is due."""

from dcep.middleware.components.resource_managers.base import ResourceManager, Share
from dcep.settings import Period
from dcep.units import SECOND


class Rationing(ResourceManager):
    mission_s: Period = 3600.0
    advance: Share = 0.05

    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool:
        return 1 - left_share > self.advance + time_ns / (self.mission_s * SECOND)

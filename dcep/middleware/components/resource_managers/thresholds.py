"""The last of a battery is kept for relaying."""

from dcep.middleware.components.resource_managers.base import ResourceManager, Share


class Thresholds(ResourceManager):
    battery_below: Share = 0.1

    def energy_is_scarce(self, left_share: float, time_ns: int) -> bool:
        return left_share < self.battery_below

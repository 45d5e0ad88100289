"""A node's location service: its latest fix, which may be old and off."""

from math import isnan
from typing import Annotated, Self

from pydantic import Field, model_validator

from dcep.core.movement import Movement, Point
from dcep.core.randomness import Stream
from dcep.core.settings import Number, Seconds, Settings
from dcep.core.units import SECOND, nanoseconds

INSTANT_NS = SECOND // 1000  # between the two fixes of a service that is always up to date


class LocationSettings(Settings):
    period_s: Seconds = 0  # between fixes; 0 is always up to date
    error_m: Annotated[Number, Field(ge=0, le=1e6)] = 0  # the standard deviation of a fix, along each axis

    @model_validator(mode="after")
    def _has_fixes(self) -> Self:
        if 0 < self.period_s < 0.001:
            raise ValueError("period_s is 0, or at least 0.001")
        if self.error_m and not self.period_s:
            raise ValueError("error_m is drawn for each fix, and so needs a period_s above 0")
        return self


class GpsSettings(LocationSettings):
    period_s: Seconds = 1  # between fixes; 0 is always up to date


class Locator:
    """A fix depends on the seed, the node and its time alone. It is NaN if the node was absent."""

    def __init__(self, settings: LocationSettings, movement: Movement, node: int, seed: int) -> None:
        self._trajectory = movement.trajectory(node)
        self._node, self._seed, self._error_m = node, seed, settings.error_m
        self.period_ns = nanoseconds(settings.period_s)
        self._phase_ns = Stream(seed, "fix times", node).below(self.period_ns) if self.period_ns else 0
        self._fixes: dict[int, Point] = {}  # the latest few, by time

    def at(self, time_ns: int) -> Point:
        """What it said at that time, which has come."""
        if not self.period_ns:
            return self._trajectory.at(time_ns / SECOND)
        time_ns = self.fixed_ns(time_ns)
        return self._fixes.get(time_ns) or self._fix(time_ns)

    def fixed_ns(self, time_ns: int) -> int:
        """When the fix of that time was taken, if it takes them periodically."""
        return time_ns - (time_ns - self._phase_ns) % self.period_ns

    def before(self, time_ns: int) -> Point:
        """The fix before that one."""
        return self.at(time_ns - (self.period_ns or INSTANT_NS))

    def position(self, now_ns: int) -> Point | None:
        """The latest fix, in metres. None while the node is absent, and on a contact trace."""
        fix = self.at(now_ns)
        return None if isnan(fix[0]) else fix

    def velocity(self, now_ns: int) -> Point | None:
        """In m/s, between the latest two fixes, so with their errors. None until the run has had two."""
        x, y = self.at(now_ns)
        if self.period_ns:
            (old_x, old_y), period_s = self.before(now_ns), self.period_ns / SECOND
            east, north = (x - old_x) / period_s, (y - old_y) / period_s
            known = self.fixed_ns(now_ns) >= self.period_ns
        else:
            (east, north), known = self._trajectory.velocity(now_ns / SECOND), now_ns > 0
        return (east, north) if known and not isnan(x + east) else None

    def _fix(self, time_ns: int) -> Point:
        x, y = self._trajectory.at(time_ns / SECOND)
        if self._error_m:
            random = Stream(self._seed, f"fix {time_ns}", self._node)
            x, y = x + self._error_m * random.normal(), y + self._error_m * random.normal()
        if len(self._fixes) > 64:
            self._fixes.clear()
        self._fixes[time_ns] = x, y
        return x, y

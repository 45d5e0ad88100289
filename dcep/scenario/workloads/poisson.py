"""Every source reads as a Poisson process."""

from collections.abc import Iterable

from dcep.core.randomness import Stream
from dcep.scenario.workloads._sensors import Sensors, poisson_times_ns


class Poisson(Sensors, kind="poisson"):
    def times_ns(self, period_s: float, random: Stream) -> Iterable[int]:
        return poisson_times_ns(0, self.duration_s, period_s, random)

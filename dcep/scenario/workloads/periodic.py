"""Every source reads once a period."""

from collections.abc import Iterable

from dcep.core.randomness import Stream
from dcep.core.units import nanoseconds
from dcep.scenario.workloads._sensors import Sensors


class Periodic(Sensors, kind="periodic"):
    staggered: bool

    def times_ns(self, period_s: float, random: Stream) -> Iterable[int]:
        period_ns = nanoseconds(period_s)
        return range(
            random.below(period_ns) if self.staggered else 0, nanoseconds(self.duration_s), period_ns
        )

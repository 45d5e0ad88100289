"""workload=drifting: values that wander, as a temperature does. Check it: dcep conform drifting"""

from pydantic import Field

from dcep import Stream, Workload


class Drifting(Workload):
    """Every source reads once a second. Its value takes a random step, and is pulled back towards 50."""

    duration_s: int = Field(120, ge=1)
    step: float = Field(10, ge=0)  # its standard deviation

    def length_s(self, demand):
        return self.duration_s

    def size(self, demand):
        return self.duration_s * len(demand.streams)

    def samples(self, demand, seed):
        for stream in demand.streams:
            random = Stream(seed, "drift", stream)  # its own, so that a stream is the same in every query
            value, offset_ns = 50.0, random.below(10**9)
            for second in range(self.duration_s):
                value += 0.1 * (50 - value) + self.step * random.normal()
                yield second * 10**9 + offset_ns, stream, {"value": value}

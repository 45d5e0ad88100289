"""Every source reads a uniformly random value once a period, whatever the query's filters."""

from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from dcep.cep.splitting import Tree, streams
from dcep.randomness import Stream
from dcep.settings import Number, Period
from dcep.traces.workloads.base import ATTRIBUTE, Sample, Workload
from dcep.units import nanoseconds


class Periodic(Workload):
    duration_s: Period
    period_s: Period
    low: Number
    high: Number
    staggered: bool

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low exceeds high")
        return self

    def length_s(self, tree: Tree) -> float:
        return self.duration_s

    def size(self, tree: Tree) -> int:
        return len(streams(tree)) * len(range(0, nanoseconds(self.duration_s), nanoseconds(self.period_s)))

    def samples(self, tree: Tree, seed: int) -> Iterator[Sample]:
        period_ns = nanoseconds(self.period_s)
        for stream in streams(tree):
            random = Stream(seed, "readings", stream)
            phase_ns = Stream(seed, "phase", stream).below(period_ns) if self.staggered else 0
            for offset_ns in range(phase_ns, nanoseconds(self.duration_s), period_ns):
                yield offset_ns, stream, {ATTRIBUTE: random.uniform(self.low, self.high)}

"""An aggregate, as in `stddev(A.value, 60s) > 5`. Test it with `dcep conform aggregate=stddev`."""

import math

from dcep import Aggregate


class StandardDeviation(Aggregate):
    """That of a sample, which divides by n - 1, as `statistics.stdev` does."""

    def compute(self, values):  # those in the window, oldest first
        if len(values) < 2:
            return None  # no value, and so no match
        offsets = [value - values[0] for value in values]  # so that equal values give exactly 0
        mean = math.fsum(offsets) / len(offsets)
        return math.sqrt(math.fsum((offset - mean) ** 2 for offset in offsets) / (len(offsets) - 1))

"""What real sensors read."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Measurements:
    """A row per reading, in order of time; simultaneous ones are in the order of the file."""

    labels: tuple[str, ...]  # of the sensors
    sensor: NDArray[np.int64]
    time_s: NDArray[np.float64]
    # By names that a query can use; NaN where a reading lacks one. A wide table has just `value`.
    attributes: dict[str, NDArray[np.float64]]
    # Those that hold words, or integers too long for a float; None where a reading lacks one.
    texts: dict[str, NDArray[np.object_]] = field(default_factory=dict)

    @property
    def nodes(self) -> int:
        return len(self.labels)

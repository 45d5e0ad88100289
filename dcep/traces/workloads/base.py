"""What every workload provides."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping

from dcep.cep.events import Reading
from dcep.cep.splitting import Tree, attributes_of
from dcep.errors import InputError
from dcep.settings import Component

MAX_READINGS = 2_000_000
ATTRIBUTE = "value"  # all that a generated reading has

Sample = tuple[int, str, Mapping[str, float]]  # nanoseconds into the workload, stream, attributes


class Workload(Component):
    @abstractmethod
    def length_s(self, tree: Tree) -> float:
        """How long the sources read for."""

    @abstractmethod
    def size(self, tree: Tree) -> int:
        """An upper bound on the number of readings."""

    @abstractmethod
    def samples(self, tree: Tree, seed: int) -> Iterable[Sample]: ...

    def check(self, tree: Tree) -> None:
        """Raises InputError if it cannot give the query what it reads."""
        for name in attributes_of(tree):
            if name != ATTRIBUTE:
                raise InputError(f"query: readings have no attribute {name!r}, only {ATTRIBUTE!r}")

    def warnings(self, tree: Tree) -> list[str]:
        return []

    def readings(self, tree: Tree, seed: int, start_ns: int) -> list[Reading]:
        """Numbered in order of time, then of stream."""
        counts: Counter[str] = Counter()
        readings = []
        for id, (offset_ns, stream, attributes) in enumerate(
            sorted(self.samples(tree, seed), key=lambda s: s[:2])
        ):
            readings.append(Reading(id, start_ns + offset_ns, stream, counts[stream], attributes))
            counts[stream] += 1
        return readings

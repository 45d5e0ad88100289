"""The rates of a query's operators, estimated by evaluating it on sample readings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from dcep.cep.limits import Limits
from dcep.cep.needs import needs
from dcep.cep.operators import Operator, Role, Tree, streams
from dcep.cep.reference import Evaluator
from dcep.core.randomness import Stream
from dcep.core.readings import RADIUS, Need, Reading, Value, X, Y
from dcep.core.units import SECOND, nanoseconds
from dcep.scenario.workloads.base import numbered_readings

SAMPLE_READINGS = 30_000
IDS = 10  # how many values an attribute has that is only tested for equality, or grouped by
ASSUMED = (
    f"Poisson sources whose attributes are uniform: from 0 to 100, or one of {IDS} values if they are only "
    "tested for equality or grouped by; locations lie in 100 x 60 m, with a radius of 20 m"
)
_RANGES = {X: (0, 100), Y: (0, 60), RADIUS: (20, 20)}


class Rates(NamedTuple):
    """Counts in a sample of `duration_s`."""

    duration_s: float
    readings: Counter[str]  # by stream
    matches: list[int]  # by operator

    def rate(self, count: int) -> float | None:
        return count / self.duration_s if self.duration_s else None

    def taken(self, operator: Operator) -> int:
        if operator.stream:
            return self.readings[operator.stream]
        return sum(self.matches[child] for child in operator.children)

    @property
    def selectivity(self) -> float | None:
        return self.readings.total() / self.matches[-1] if self.matches[-1] else None


def estimate(tree: Tree, readings: Iterable[Reading], size: int, duration_s: float | None = None) -> Rates:
    """Without a duration, the sample lasts from its first reading to its last."""
    counts, own = Counter[str](), set(streams(tree))
    times_ns: list[int] = []  # the first and the last

    def counted() -> Iterator[Reading]:
        for reading in (reading for reading in readings if reading.stream in own):
            counts[reading.stream] += 1
            times_ns[1:] = [reading.time_ns]
            yield reading

    evaluator = Evaluator(tree, Limits.of_file(size))
    for _ in evaluator.matches(counted()):
        pass
    spanned_s = (times_ns[-1] - times_ns[0]) / SECOND if times_ns else 0
    return Rates(spanned_s if duration_s is None else duration_s, counts, evaluator.counts)


def assumed_readings(tree: Tree, rates: Mapping[str, float]) -> tuple[list[Reading], float]:
    """As ASSUMED says, at these rates by stream; and for how many seconds."""
    duration_s, uses = SAMPLE_READINGS / sum(rates.values()), defaultdict(list)
    for need in needs(tree):
        uses[need.key].append(need)
    samples, grouping = [], {key for operator in tree for key in operator.group}
    for stream, rate in rates.items():
        random, time_s = Stream(0, "assumed", stream), 0.0
        while (time_s := time_s + random.exponential(1 / rate)) < duration_s:
            attributes = {key: _drawn(own, random, key in grouping) for key, own in uses.items()}
            samples.append((nanoseconds(time_s), stream, attributes))
    return numbered_readings(samples), duration_s


def _drawn(uses: list[Need], random: Stream, groups: bool) -> Value:
    if uses[0].key in _RANGES or any(use.ordered for use in uses):
        number = random.uniform(*_RANGES.get(uses[0].key, (0, 100)))
        return number // 1 if groups else number  # or else each reading would be a group
    constants = list(dict.fromkeys(use.constant for use in uses if use.constant is not None))
    index = random.below(max(IDS, len(constants)))
    return constants[index] if index < len(constants) else f"other {index}"


def described(tree: Tree, found: Rates | None) -> list[dict[str, Any]]:
    """A row per operator."""
    return [
        {
            "id": operator.id,
            "parent": operator.parent,
            "kind": operator.kind,
            "text": str(operator),
            "in_per_s": found and found.rate(found.taken(operator)),
            "out_per_s": found and found.rate(found.matches[operator.id]),
            "sampled_matches": found and found.matches[operator.id],
        }
        for operator in tree
    ]


def drawn(tree: Tree, found: Rates | None) -> Iterator[str]:
    """The lines of the tree, root first, each after its rates."""

    def lines(operator: Operator, first: str, rest: str, role: Role) -> Iterator[str]:
        counts = (found.taken(operator), found.matches[operator.id]) if found else ()
        rates = "".join(f"{_short(found.rate(count)):>9}  " for count in counts if found)
        yield f"{rates}{first}{role.format(f'#{operator.id}')}  {operator}"
        for child, input in zip(operator.children, operator.inputs, strict=False):
            branch, below = ("└─ ", "   ") if child == operator.children[-1] else ("├─ ", "│  ")
            yield from lines(tree[child], rest + branch, rest + below, input.role)

    if found:
        yield f"{'in/s':>9}  {'out/s':>9}  operator"
    yield from lines(tree[-1], "", "", Role.PLAIN)


def _short(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.3g}" if rate < 1000 else f"{rate:,.0f}"

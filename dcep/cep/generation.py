"""Writes a query of a given shape, whose filters pass a given share of the readings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle, islice

from dcep.cep.conditions import Attribute, Comparison, Condition, Constant, all_of
from dcep.cep.connectives import QueryOperator
from dcep.cep.patterns import Atom


def generated_pattern(
    connectives: Sequence[QueryOperator],
    fan_in: int,
    key: str,
    values: Mapping[str, Sequence[float]],
    share: float,
) -> str:
    """A full tree with a level for each connective, from the leaves up.

    `values` are a sorted sample of each stream. Leaves take the streams in turn, and those of one stream
    divide its highest `share` among them, so that no reading passes twice.
    """
    streams = list(islice(cycle(values), fan_in ** len(connectives)))
    leaves_of, placed = Counter(streams), Counter[str]()
    parts = []
    for stream in streams:
        band = share / leaves_of[stream]
        top = 1 - placed[stream] * band
        placed[stream] += 1
        limits = _limit(key, ">", values[stream], top - band), _limit(key, "<=", values[stream], top)
        parts.append(str(Atom(stream, all_of(*limits))))
    for level, connective in enumerate(connectives):
        inputs = [f"({part})" for part in parts] if level else parts
        parts = [f" {connective} ".join(inputs[at : at + fan_in]) for at in range(0, len(inputs), fan_in)]
    return parts[0]


def _limit(key: str, comparator: str, values: Sequence[float], quantile: float) -> Condition | None:
    """With the shortest number that cuts the sample there."""
    below = round(quantile * len(values))
    if not below or (below == len(values) and comparator == "<="):
        return None
    low, high = values[below - 1], values[min(below, len(values) - 1)]
    rounded = (round((low + high) / 2, digits) for digits in range(16))
    return Comparison(
        comparator, (Attribute(key), Constant(next((r for r in rounded if low <= r < high), low)))
    )

"""Rounds of readings, each laid out to complete the query once.

A leaf's source reads passing values during its turn, and is silent otherwise. The turns of `->`
follow each other; those of `&` and `|` end together. A round of a single step gets a second one,
in which the filters fail, so that rounds stay apart.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Annotated

from pydantic import Field

from dcep.cep.patterns import Atom, Connective
from dcep.cep.splitting import Tree, atoms, streams
from dcep.randomness import Stream
from dcep.settings import Integer, Period
from dcep.traces.workloads.base import ATTRIBUTE, Sample, Workload
from dcep.units import nanoseconds

MARGIN = 10.0  # how far values stray beyond a filter's outermost bounds


class Rounds(Workload):
    rounds: Annotated[Integer, Field(ge=1)]
    period_s: Period

    def length_s(self, tree: Tree) -> float:
        return self.rounds * max(2, _spans(tree)[-1]) * self.period_s

    def size(self, tree: Tree) -> int:
        return self.rounds * sum(max(2, atom.count) for atom in atoms(tree))

    def samples(self, tree: Tree, seed: int) -> Iterator[Sample]:
        span, period_ns = _spans(tree)[-1], nanoseconds(self.period_s)
        turns = _turns(tree)
        for stream in streams(tree):
            steps = [
                (step, _range(tuple(leaves), passing=True)) for step, leaves in sorted(turns[stream].items())
            ]
            if span == 1:
                steps.append((1, _range(tuple(turns[stream][0]), passing=False)))
            random = Stream(seed, "readings", stream)
            for first in range(0, self.rounds * max(2, span), max(2, span)):
                for step, values in steps:
                    if values:
                        yield (first + step) * period_ns, stream, {ATTRIBUTE: random.uniform(*values)}


def _spans(tree: Tree) -> list[int]:
    """How many steps each operator's match takes."""
    spans: list[int] = []
    for operator in tree:
        if isinstance(operator.action, Atom):
            spans.append(operator.action.count)
        else:
            combine = sum if operator.action is Connective.THEN else max
            spans.append(combine([spans[child] for child in operator.children]))
    return spans


def _turns(tree: Tree) -> dict[str, dict[int, list[Atom]]]:
    """Per stream and step of a round, the leaves whose turn it is."""
    spans = _spans(tree)
    ends = {tree[-1].id: spans[-1]}
    turns: dict[str, dict[int, list[Atom]]] = defaultdict(lambda: defaultdict(list))
    for operator in reversed(tree):
        end = ends[operator.id]
        if isinstance(operator.action, Atom):
            for step in range(end - operator.action.count, end):
                turns[operator.action.stream][step].append(operator.action)
        for child in reversed(operator.children):
            ends[child] = end
            if operator.action is Connective.THEN:
                end -= spans[child]
    return turns


@lru_cache(maxsize=256)
def _range(leaves: tuple[Atom, ...], passing: bool) -> tuple[float, float] | None:
    """Values that pass as many of the filters as any do; or that fail them all, if there are any.

    Between two neighbouring bounds all values fare alike, so those stretches and the bounds are all to try.
    """
    bounds = sorted({comparison.bound for atom in leaves for comparison in atom.comparisons()}) or [MARGIN]
    below, above = (max(MARGIN, abs(bound) / 1e6) for bound in (bounds[0], bounds[-1]))
    stretches = pairwise([bounds[0] - below, *bounds, bounds[-1] + above])
    inner = [(low + (high - low) / 100, high - (high - low) / 100) for low, high in stretches]
    passes = {
        values: sum(atom.passes({ATTRIBUTE: values[0]}) for atom in leaves)
        for values in [*inner, *((bound, bound) for bound in bounds)]
    }
    best = (max if passing else min)(passes, key=passes.__getitem__)
    return best if passing or not passes[best] else None

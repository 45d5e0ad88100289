"""Rounds of readings, each laid out to complete the query once.

A leaf's source reads passing values during its turn, and is silent otherwise. The turns of `->`
follow each other; those of `&` and `|` end together. A round of a single step gets a second one,
in which the filters fail, so that rounds stay apart.
"""

from collections import defaultdict
from collections.abc import Iterator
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
            random = Stream(seed, "readings", stream)
            for number in range(self.rounds):
                first = number * max(2, span)
                for step, wanted in sorted(turns[stream].items()):
                    values = _candidates(wanted, random)
                    best = max(values, key=lambda value: sum(a.passes({ATTRIBUTE: value}) for a in wanted))
                    yield (first + step) * period_ns, stream, {ATTRIBUTE: best}
                if span == 1:
                    wanted = turns[stream][0]
                    for value in _candidates(wanted, random):
                        if not any(atom.passes({ATTRIBUTE: value}) for atom in wanted):
                            yield (first + 1) * period_ns, stream, {ATTRIBUTE: value}
                            break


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


def _candidates(leaves: list[Atom], random: Stream) -> list[float]:
    """A value from between each two bounds of the filters, then the bounds: every way to pass or fail."""
    bounds = sorted({comparison.bound for atom in leaves for comparison in atom.comparisons()}) or [MARGIN]
    edges = [
        bounds[0] - max(MARGIN, abs(bounds[0]) / 1e6),
        *bounds,
        bounds[-1] + max(MARGIN, abs(bounds[-1]) / 1e6),
    ]
    return [random.uniform(low, high) for low, high in pairwise(edges)] + bounds

"""`workload=rounds`: rounds of readings, each laid out to complete each query once.

A leaf's source reads passing values during its turn, and is silent otherwise. The turns of `->`
follow each other; those of `&` and `|` end together; what is negated has none. A round of a single
step gets a second one, in which the filters fail, so that rounds stay apart.
What satisfies a plug-in cannot be read off the query, so round_search.py lays out those that have one.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from dcep.cep.conditions import Attribute, Comparison, Constant, all_of, attributes_in, conjuncts, walk
from dcep.cep.needs import QueryDemand
from dcep.cep.operators import Tree, atoms, has_plug_ins
from dcep.cep.patterns import Atom, Connective
from dcep.core.randomness import Stream
from dcep.core.readings import ATTRIBUTE, PRODUCER, Demand
from dcep.core.settings import Integer, Period
from dcep.core.units import nanoseconds
from dcep.scenario.producers import Producers, Series
from dcep.scenario.workloads.base import Sample, Workload, series_of
from dcep.sim.round_search import Round, present, searched_round, steps_of

MARGIN = 10.0  # how far values stray beyond a filter's outermost bounds

Values = tuple[float, float]


class Rounds(Workload, kind="rounds"):
    rounds: Annotated[Integer, Field(ge=1)] = 30  # each completes each query once
    period_s: Period = 1.0  # between a source's readings

    follows_query = True

    def length_s(self, demand: Demand) -> float:
        return self.rounds * sum(map(self._steps, _trees(demand))) * self.period_s

    def readings_hz(self, stream: str) -> float:
        return 1 / self.period_s

    def size(self, demand: Demand) -> int:
        return self.rounds * sum(map(self._readings, _trees(demand)))

    def size_with(self, demand: Demand, present: Mapping[str, float]) -> int:
        return self.size(demand)

    def series_by_producer(self, demand: Demand, seed: int, producers: Producers) -> Iterator[Series]:
        """A round goes to one producer, so that what a query asks of each producer is met as well.

        Those that are there for the most of the round take turns.
        """
        round_ns = sum(map(self._steps, _trees(demand))) * nanoseconds(self.period_s)
        for stream, own in producers.items():
            spans = [(at, *span) for at, each in enumerate(own) for span in each.spans]
            owners, starts_ns, ends_ns = np.array(spans, np.int64).reshape(-1, 3).T
            samples, dealt = sorted(self.samples_of([stream], demand, seed), key=_time), defaultdict(list)
            for turn, round in groupby(samples, key=lambda sample: _time(sample) // round_ns):
                last_ns = (turn + 1) * round_ns - nanoseconds(self.period_s)
                stays_ns, until_ns = np.minimum(ends_ns, last_ns + 1), 0
                for sample in round:
                    if _time(sample) >= until_ns:
                        there = np.flatnonzero((starts_ns <= _time(sample)) & (_time(sample) < ends_ns))
                        if not len(there):
                            continue
                        shares_ns = stays_ns[there] - np.maximum(starts_ns[there], turn * round_ns)
                        best = there[shares_ns == shares_ns.max()]
                        taker = best[turn % len(best)]
                        until_ns = ends_ns[taker]
                    dealt[owners[taker]].append(sample)
            yield from (series_of(stream, own[at], taken) for at, taken in dealt.items())

    def samples(self, demand: Demand, seed: int) -> Iterator[Sample]:
        plans: dict[str, list[tuple[int, Values]]] = defaultdict(list)
        steps = 0
        for tree in _trees(demand):
            for stream, step, values in self._plan(tree):
                plans[stream].append((steps + step, values))
            steps += self._steps(tree)
        period_ns = nanoseconds(self.period_s)
        for stream, plan in plans.items():
            random = Stream(seed, "readings", stream)
            for first in range(0, self.rounds * steps, steps):
                for step, values in plan:
                    yield (first + step) * period_ns, stream, {ATTRIBUTE: random.uniform(*values)}

    def _plan(self, tree: Tree) -> Iterable[tuple[str, int, Values]]:
        if not has_plug_ins(tree):
            return _plan(tree)
        return [(stream, step, (value, value)) for step, stream, value in self._searched(tree)]

    def _readings(self, tree: Tree) -> int:
        if has_plug_ins(tree):
            return len(self._searched(tree))
        return sum(max(2, _as_block(atom).count) for atom in atoms(tree))

    def _steps(self, tree: Tree) -> int:
        span = self._searched(tree)[-1].step + 1 if has_plug_ins(tree) else _spans(tree)[-1]
        return steps_of(tree, span, nanoseconds(self.period_s))

    def _searched(self, tree: Tree) -> Round:
        return searched_round(tree, nanoseconds(self.period_s), self.rounds)


def _time(sample: Sample) -> int:
    return sample[0]


def _trees(demand: Demand) -> Sequence[Tree]:
    assert isinstance(demand, QueryDemand)
    return demand.trees


def _as_block(atom: Atom) -> Atom:
    """A block whose readings also satisfy the aggregate, if the atom has one."""
    over, count = atom.aggregate, atom.count
    if over is None:
        return atom
    if over.function.kind == "count":
        enough = math.floor(over.bound) + (over.comparator in (">", "!=") or over.bound % 1 > 0)
        needed = count if over.span_ns is None or over.comparator in ("<", "<=") else max(1, enough)
        return replace(atom, count=needed, aggregate=None)
    bound = Constant(over.bound / count if over.function.kind == "sum" else over.bound)
    each = Comparison(over.comparator, (Attribute(ATTRIBUTE), bound))
    return replace(atom, condition=all_of(atom.condition, each), aggregate=None)


def _spans(tree: Tree) -> list[int]:
    """How many steps each operator's match takes."""
    spans: list[int] = []
    for operator in tree:
        if isinstance(operator.action, Atom):
            spans.append(_as_block(operator.action).count)
        else:
            combine = sum if operator.action is Connective.THEN else max
            spans.append(combine([spans[child] for child in present(operator)]))
    return spans


def _plan(tree: Tree) -> Iterator[tuple[str, int, Values]]:
    """The stream, step and range of each reading of a round."""
    spans = _spans(tree)
    ends = {tree[-1].id: spans[-1]}
    turns: dict[tuple[str, int], list[Atom]] = defaultdict(list)
    for operator in (operator for operator in reversed(tree) if operator.id in ends):
        end = ends[operator.id]
        if isinstance(operator.action, Atom):
            for step in range(end - spans[operator.id], end):
                turns[operator.action.stream, step].append(_as_block(operator.action))
        for child in reversed(present(operator)):
            ends[child] = end
            if operator.action is Connective.THEN:
                end -= spans[child]
    for (stream, step), leaves in sorted(turns.items(), key=lambda turn: turn[0]):
        if values := _range(tuple(leaves), passing=True):
            yield stream, step, values
        aggregated = any(atom.aggregate and atom.stream == stream for atom in atoms(tree))
        if spans[-1] == 1 and not aggregated and (values := _range(tuple(leaves), passing=False)):
            yield stream, 1, values


def _of_any_producer(atom: Atom) -> Atom:
    """Without its tests of who took a reading, which no value could pass."""
    tests = conjuncts(atom.condition) if atom.condition else []
    kept = [test for test in tests if all(each.key != PRODUCER for each in attributes_in(test))]
    return atom if kept == tests else replace(atom, condition=all_of(*kept))


@lru_cache(maxsize=256)
def _range(leaves: tuple[Atom, ...], passing: bool) -> Values | None:
    """Values that pass as many of the filters as any do; or that fail them all, if there are any.

    Between two neighbouring bounds all values fare alike, so those stretches and the bounds are all to try.
    """
    leaves = tuple(map(_of_any_producer, leaves))
    constants = (node for atom in leaves if atom.condition for node in walk(atom.condition))
    numbers = {each.value for each in constants if isinstance(each, Constant)}
    bounds = sorted(float(number) for number in numbers if not isinstance(number, str)) or [MARGIN]
    below, above = (max(MARGIN, abs(bound) / 1e6) for bound in (bounds[0], bounds[-1]))
    stretches = pairwise([bounds[0] - below, *bounds, bounds[-1] + above])
    inner = [(low + (high - low) / 100, high - (high - low) / 100) for low, high in stretches]
    passes = {
        values: sum(atom.passes({ATTRIBUTE: values[0]}) for atom in leaves)
        for values in [*inner, *((bound, bound) for bound in bounds)]
    }
    best = (max if passing else min)(passes, key=passes.__getitem__)
    return best if passing or not passes[best] else None

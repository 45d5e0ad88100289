"""The cheapest plan in which an operator has one host, or a copy on each producer of an input.

Its cost is bytes a second times distance. It is found by dynamic programming from the leaves up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dcep.cep.operators import Operator
from dcep.core.readings import PRODUCER
from dcep.placement.copies import may_copy, splits

Costs = NDArray[np.float64]  # by host
Crowd = tuple[int, ...]  # the producers of a stream
TIE = 1 + 1e-9


class Spot(NamedTuple):
    """Where an operator runs."""

    node: int | None = None  # or else on producers
    side: int | None = None  # of a copy: the input whose producers those are


@dataclass(frozen=True)
class Survey:
    """Hosts go by their index in `nodes`. Of equally good ones, the first is taken."""

    nodes: Sequence[int]
    distances: NDArray[np.float64]
    producers: Mapping[str, Crowd]
    mean_distances: Mapping[Crowd, Costs]  # from the producers of a stream with many
    staying: frozenset[Crowd]  # on which events may wait, as none of them leaves


class _Choice(NamedTuple):
    cost: float
    spots: dict[int, Spot]  # of a subtree


@dataclass
class _Options:
    """Of a subtree, by where its top runs."""

    hosted: Costs
    spread: dict[Crowd, _Choice] = field(default_factory=dict)


class MultiPlan:
    def __init__(
        self,
        operators: Sequence[Operator],
        made: Mapping[int, float],
        read: Mapping[int, float],
        survey: Survey,
        running: Mapping[int, Sequence[Spot]],
    ) -> None:
        """`made` has the bytes a second of each operator's results, and `read` those sent to each leaf.

        `running` has the spots of the subtrees that run for another query, and so cost nothing there.
        """
        self._by_id = {operator.id: operator for operator in operators}
        self._made, self._survey = made, survey
        self._index = {node: index for index, node in enumerate(survey.nodes)}
        self._running = {
            id: dict(zip(self._by_id[id].subtree, spots, strict=True)) for id, spots in running.items()
        }
        self._options: dict[int, _Options] = {}
        for operator in operators:
            own = self._leaf(operator, read[operator.id]) if operator.stream else self._inner(operator)
            self._options[operator.id] = own
            if spots := self._running.get(operator.id):
                if (node := spots[operator.id].node) is not None:
                    own.hosted[self._index[node]] = 0
                elif (crowd := self._crowd(operator, spots)) in survey.mean_distances:
                    own.spread[crowd] = _Choice(0, spots)

    def to(self, top: Operator, node: int) -> tuple[float, dict[int, Spot]]:
        """The cost and the spots of that subtree, if its results go to `node`."""
        return self._delivery(top.id, self._index[node])

    def _crowd(self, operator: Operator, spots: Mapping[int, Spot]) -> Crowd:
        while not operator.stream:
            operator = self._by_id[operator.children[spots[operator.id].side or 0]]
        return self._survey.producers[operator.stream]

    def _leaf(self, leaf: Operator, read: float) -> _Options:
        survey = self._survey
        crowd = survey.producers[str(leaf.stream)]
        if crowd not in survey.mean_distances:
            return _Options(np.where(np.array(survey.nodes) == crowd[0], 0.0, np.inf))
        spread = {crowd: _Choice(0, {leaf.id: Spot()})} if splits(leaf) else {}
        return _Options(read * survey.mean_distances[crowd], spread)

    def _inner(self, operator: Operator) -> _Options:
        below = [self._options[child] for child in operator.children]
        own = _Options(np.sum([self._delivered(child) for child in operator.children], axis=0))
        for side, crowd in ((side, crowd) for side, each in enumerate(below) for crowd in each.spread):
            if PRODUCER in operator.group and all(crowd in each.spread for each in below):
                spot, parts = Spot(), [each.spread[crowd] for each in below]
            elif may_copy(operator, side) and crowd in self._survey.staying:
                others = (child for other, child in enumerate(operator.children) if other != side)
                spot, parts = Spot(side=side), [self._to_each(child, crowd) for child in others]
                parts.append(below[side].spread[crowd])
            else:
                continue
            choice = _joined(operator.id, spot, parts)
            if crowd not in own.spread or choice.cost < own.spread[crowd].cost:
                own.spread[crowd] = choice
        return own

    def _to_each(self, id: int, crowd: Crowd) -> _Choice:
        costs = self._options[id].hosted + self._made[id] * len(crowd) * self._survey.mean_distances[crowd]
        host = _cheapest(costs)
        return _Choice(costs[host], self._hosted(id, host))

    def _from_producers(self, id: int) -> list[tuple[Costs, dict[int, Spot]]]:
        """A filter runs on producers anyway, so there it is a choice only below a copy."""
        operator, means = self._by_id[id], self._survey.mean_distances
        spread = self._options[id].spread if operator.children or PRODUCER in operator.group else {}
        return [(cost + self._made[id] * means[crowd], spots) for crowd, (cost, spots) in spread.items()]

    def _delivered(self, id: int) -> Costs:
        """By the host to which its results go."""
        hosted = self._options[id].hosted[:, None] + self._made[id] * self._survey.distances
        least: Costs = np.vstack([hosted, *(costs for costs, _ in self._from_producers(id))]).min(axis=0)
        return least

    def _delivery(self, id: int, to: int) -> _Choice:
        """On a tie it runs beside its parent, or at least on one host."""
        costs = self._options[id].hosted + self._made[id] * self._survey.distances[:, to]
        host = to if costs[to] <= costs.min() * TIE else _cheapest(costs)
        spread = [_Choice(own[to], spots) for own, spots in self._from_producers(id)]
        best = min(spread, key=lambda choice: choice.cost, default=None)
        return (
            best if best and best.cost * TIE < costs[host] else _Choice(costs[host], self._hosted(id, host))
        )

    def _hosted(self, id: int, host: int) -> dict[int, Spot]:
        spot = Spot(self._survey.nodes[host])
        if id in self._running and self._running[id][id] == spot:
            return self._running[id]
        return _joined(id, spot, [self._delivery(child, host) for child in self._by_id[id].children]).spots


def _cheapest(costs: Costs) -> int:
    return int(np.argmax(costs <= costs.min() * TIE))


def _joined(id: int, spot: Spot, parts: Sequence[_Choice]) -> _Choice:
    below = {own: at for part in parts for own, at in part.spots.items()}
    return _Choice(sum(part.cost for part in parts), below | {id: spot})

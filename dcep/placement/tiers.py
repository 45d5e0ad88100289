"""Placement by class of node: in the cloud, at the edge, by the road or on the producers."""

import math
from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.core.readings import PRODUCER
from dcep.core.settings import Text
from dcep.placement.base import Decision, Policy, View, at_source, by_group, host, on_producers


class ByClass(Policy, kind="by_class"):
    """Operators run on the nodes of one class. It needs no routes, only the deployment's map.

    Where the class has several, each group runs on the one nearest to its place, or else on any.
    What is not grouped then runs on the sink.
    """

    node_class: Text | None = None  # null is the sink
    on_producers: bool = False  # whether what is grouped by producer runs on each producer instead

    spreads = True

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        nodes = view.members(self.node_class) if self.node_class else [view.node]
        decisions: dict[int, Decision] = {}
        for operator in operators:
            if self.on_producers and self._can_stay(operator, decisions):
                decisions[operator.id] = (
                    at_source(operator, view.source(operator.stream))
                    if operator.stream
                    else on_producers(view.node)
                )
            elif len(nodes) > 1 and operator.group:
                decisions[operator.id] = _spread(operator, nodes, view)
            else:
                decisions[operator.id] = host(nodes[0] if len(nodes) == 1 else view.node)
        return decisions

    def _can_stay(self, operator: Operator, decisions: dict[int, Decision]) -> bool:
        return PRODUCER in operator.group and all(decisions[id].on_producers for id in operator.children)


def _spread(operator: Operator, nodes: Sequence[int], view: View) -> Decision:
    """By its outermost attribute that is on the map, so that it is beside its parent."""
    attribute = next(filter(view.places, operator.group), operator.group[0])
    sites = {node: site for node in nodes if (site := view.site(node))}
    places = view.places(attribute) if sites else {}
    nearest = {value: min(sites, key=lambda node: math.dist(sites[node], at)) for value, at in places.items()}
    return by_group(attribute, nodes, nearest)

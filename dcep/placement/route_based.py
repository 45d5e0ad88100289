"""Policies that put an operator where the routes to its children part."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, at_source, host, relay


class Heuristic(Policy, kind="heuristic"):
    """The hop-by-hop heuristic of the distributed placement thesis (its algorithm 1).

    Each leaf heads for its source. An operator follows its children while they take the same next
    hop, and stays where they part.
    """

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        decisions: dict[int, Decision] = {}
        for operator in operators:
            if operator.stream:
                hops = set(map(view.next_hop, view.sources(operator.stream)))
                hop = hops.pop() if len(hops) == 1 else view.node
                decisions[operator.id] = at_source(operator, hop) if hop == view.node else relay(hop)
            else:
                ways = {decisions[child] for child in operator.children}
                decisions[operator.id] = ways.pop() if len(ways) == 1 else host(view.node)
        return decisions


class TopologyTree(Policy, kind="topology_tree"):
    """Topology Tree, after Kamisiński, Goebel and Plagemann.

    The sink decides alone. A leaf runs on its source, and any other operator on the last node that
    the sink's routes to its children share.
    """

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        decisions: dict[int, Decision] = {}
        for operator in operators:
            if not operator.stream:
                inputs = [decisions[child].node for child in operator.children]
                decisions[operator.id] = host(_last_shared(inputs, view))
            elif len(sources := view.sources(operator.stream)) == 1:
                decisions[operator.id] = at_source(operator, sources[0])
            else:
                decisions[operator.id] = at_source(operator, _last_shared(sources, view))
        return decisions


def _last_shared(destinations: Sequence[int], view: View) -> int:
    last = view.node
    for hops in zip(*map(view.route, destinations), strict=False):
        if len(set(hops)) > 1:
            break
        last = hops[0]
    return last

"""Policies that put an operator where the routes to its children part."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, host, relay


class Heuristic(Policy, kind="heuristic"):
    """The hop-by-hop heuristic of the distributed placement thesis (its algorithm 1).

    Each leaf heads for its source. An operator follows its children while they take the same next
    hop, and stays where they part.
    """

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        decisions: dict[int, Decision] = {}
        for operator in operators:
            if operator.stream:
                route = view.route(view.source(operator.stream))
                decisions[operator.id] = relay(route[0]) if route else host(view.node)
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
        hosts: dict[int, int] = {}
        for operator in operators:
            if operator.stream:
                hosts[operator.id] = view.source(operator.stream)
                continue
            hosts[operator.id] = view.node
            for hops in zip(*(view.route(hosts[child]) for child in operator.children), strict=False):
                if len(set(hops)) > 1:
                    break
                hosts[operator.id] = hops[0]
        return {id: host(node) for id, node in hosts.items()}

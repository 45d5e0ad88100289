"""Topology Tree, after Kamisiński, Goebel and Plagemann.

The sink decides alone. A leaf runs on its source, and any other operator on the last node that
the sink's routes to its children share.
"""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, host


class TopologyTree(Policy, kind="topology_tree"):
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

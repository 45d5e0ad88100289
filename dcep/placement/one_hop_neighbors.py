"""One-Hop Neighbors, after Kamisiński, Goebel and Plagemann.

A leaf runs on its source, and every other operator on each of the sink's neighbours.
"""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, NoRoute, Policy, View, host, replicate


class OneHopNeighbors(Policy, kind="one_hop_neighbors"):
    replicates = True

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        neighbours = view.neighbours()
        if not neighbours and len(operators) > 1:
            raise NoRoute
        return {
            operator.id: host(view.source(operator.stream)) if operator.stream else replicate(neighbours)
            for operator in operators
        }

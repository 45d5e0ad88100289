"""The hop-by-hop heuristic of the distributed placement thesis (its algorithm 1).

Each leaf heads for its source. An operator follows its children while they take the same next
hop, and stays where they part.
"""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, host, relay


class Heuristic(Policy, kind="heuristic"):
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

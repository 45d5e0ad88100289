"""Each leaf on its source, and every other operator on any node that the sink has a route to."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, NoRoute, Policy, View, host


class Random(Policy, kind="random"):
    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        nodes = view.reachable()
        if len(nodes) == 1 and len(operators) > 1:
            raise NoRoute
        return {
            each.id: host(view.source(each.stream) if each.stream else nodes[view.random.below(len(nodes))])
            for each in operators
        }

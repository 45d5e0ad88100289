"""The placement policies that others are measured against."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, NoRoute, Policy, View, at_source, host


class Centralized(Policy, kind="centralized"):
    """Every operator runs on the sink, which is sent every reading."""

    subscribe: bool = True  # a subscription per source; false deploys the sources already sending

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        return {operator.id: host(view.node) for operator in operators}

    @property
    def sources_push(self) -> bool:
        return not self.subscribe


class ProducerConsumer(Policy, kind="producer_consumer"):
    """Each leaf on its source, and every other operator on the sink."""

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        return {
            each.id: at_source(each, view.source(each.stream)) if each.stream else host(view.node)
            for each in operators
        }


class Random(Policy, kind="random"):
    """Each leaf on its source, and every other operator on any node that the sink has a route to."""

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        nodes = view.reachable()
        if len(nodes) == 1 and len(operators) > 1:
            raise NoRoute
        return {
            each.id: at_source(each, view.source(each.stream))
            if each.stream
            else host(nodes[view.random.below(len(nodes))])
            for each in operators
        }

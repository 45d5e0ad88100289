"""Each leaf on its source, and every other operator on the sink."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, host


class ProducerConsumer(Policy, kind="producer_consumer"):
    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        return {each.id: host(view.source(each.stream) if each.stream else view.node) for each in operators}

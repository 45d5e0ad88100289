"""Every operator runs on the sink, which is sent every reading."""

from collections.abc import Sequence

from dcep.cep.operators import Operator
from dcep.placement.base import Decision, Policy, View, host


class Centralized(Policy, kind="centralized"):
    subscribe: bool = True

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        return {operator.id: host(view.node) for operator in operators}

    @property
    def sources_push(self) -> bool:
        return not self.subscribe

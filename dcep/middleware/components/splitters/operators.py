"""Each operator is placed on its own."""

from dcep.cep.operators import Operator
from dcep.middleware.components.splitters.base import Splitter


class Operators(Splitter):
    def stays_with_parent(self, operator: Operator) -> bool:
        return False

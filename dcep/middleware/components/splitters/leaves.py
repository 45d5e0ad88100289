"""Each leaf is placed on its own, and all other operators go with the root."""

from dcep.cep.operators import Operator
from dcep.middleware.components.splitters.base import Splitter


class Leaves(Splitter):
    def stays_with_parent(self, operator: Operator) -> bool:
        return not operator.stream

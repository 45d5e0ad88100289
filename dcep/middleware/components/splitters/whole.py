"""The whole query goes where its root does."""

from dcep.cep.operators import Operator
from dcep.middleware.components.splitters.base import Splitter


class Whole(Splitter):
    def stays_with_parent(self, operator: Operator) -> bool:
        return True

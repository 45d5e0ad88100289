from abc import abstractmethod

from dcep.cep.operators import Operator
from dcep.settings import Component


class Splitter(Component):
    @abstractmethod
    def stays_with_parent(self, operator: Operator) -> bool:
        """If so, it runs wherever the policy puts its parent."""

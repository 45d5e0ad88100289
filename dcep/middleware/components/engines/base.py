from abc import abstractmethod

from dcep.cep.buffer import TupleBuffer
from dcep.cep.matchers import matcher_for
from dcep.cep.matchers.base import Discard, Matcher
from dcep.cep.operators import Operator
from dcep.settings import Component


class Engine(Component):
    @abstractmethod
    def buffer(self, operator: Operator, buffer_ns: int) -> TupleBuffer: ...

    @abstractmethod
    def needs_markers(self, buffer_ns: int) -> bool: ...

    def matcher(self, operator: Operator, discard: Discard, readings: int) -> Matcher:
        return matcher_for(operator, discard, readings)

    def check(self, buffer_s: float) -> None:
        """Raises InputError."""

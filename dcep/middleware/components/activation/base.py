from abc import abstractmethod
from typing import ClassVar, NamedTuple

from dcep.settings import Component


class Candidate(NamedTuple):
    """An active operator."""

    events: int  # that it holds
    query: int


class Activation(Component):
    deactivates: ClassVar[bool] = True

    @abstractmethod
    def rank(self, candidate: Candidate) -> tuple[int, ...]:
        """The operator of the highest rank is deactivated first."""

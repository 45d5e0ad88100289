"""What a policy may know, and what it answers."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from dcep.cep.operators import Operator
from dcep.settings import Component


class NoRoute(Exception):
    """The node knows no route yet. It asks its policy again later."""


class View(Protocol):
    """What the deciding node knows: the deployment's addresses, and its own routing table."""

    @property
    def node(self) -> int: ...

    def source(self, stream: str) -> int: ...

    def route(self, destination: int) -> list[int]:
        """The believed path from the next hop to `destination`; [] to the node itself. Raises NoRoute."""


class Decision(NamedTuple):
    node: int
    final: bool


def host(node: int) -> Decision:
    """The operator runs on `node`."""
    return Decision(node, final=True)


def relay(node: int) -> Decision:
    """`node` decides next. An operator that is relayed takes its whole subtree along."""
    return Decision(node, final=False)


class Policy(Component):
    @abstractmethod
    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        """A decision per operator id. `operators` are whole subtrees, children first.

        The sink is asked first, with the whole tree; then each node that operators are relayed to.
        """

    @property
    def sources_push(self) -> bool:
        """Whether sources are deployed already sending to the sink, so that nobody need ask them."""
        return False

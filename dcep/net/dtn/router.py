"""What a routing policy decides. Whatever it says, a node offers a neighbour the messages addressed to it."""

from collections.abc import Mapping

from dcep.net.dtn.store import Store

Note = Mapping[int, float]  # a number for each of some nodes


class Router:
    """One node's. As it stands here, it gives every message to everyone."""

    tokens = 1  # of a new message
    greet_every_ns = 0  # during a long contact; 0 greets only at its start

    def note(self, now_ns: int) -> Note:
        """What it tells a neighbour in a greeting."""
        return {}

    def meet(self, neighbour: int, note: Note, now_ns: int) -> None:
        """The neighbour's greeting has come."""

    def worth_offering(self, ids: set[int], store: Store, neighbour: int) -> set[int]:
        return ids

    def split(self, tokens: int) -> tuple[int, int]:
        """The tokens that stay, and those that go with a new copy. With none of those, no copy is made."""
        return tokens, tokens

"""What HELLOs tell a node of its neighbours."""

from dataclasses import dataclass, field
from typing import Any

from dcep.net.network import LOSS_ROUNDS, Attachment, hello_loss

HOLD_ROUNDS = 3  # of HELLOs, as under OLSR
_KEPT = (1 << LOSS_ROUNDS + 2) - 1


@dataclass(slots=True)
class Link:
    """A node's record of another. Only its history of HELLOs outlasts a break."""

    first_round: int
    last_round: int
    rounds_heard: int = 0  # a bit each, the lowest for `last_round`
    since_ns: int = 0
    until_ns: int = -1
    content: Any = None
    attachment: Attachment | None = None
    paths: dict[int, tuple[int, ...]] = field(default_factory=dict)  # the neighbour's, by destination

    def hear(self, round: int, now_ns: int, interval_ns: int) -> None:
        if self.until_ns < now_ns:
            self.since_ns, self.attachment, self.paths = now_ns, None, {}
        self.until_ns = now_ns + HOLD_ROUNDS * interval_ns
        self.rounds_heard = (self.rounds_heard << (round - self.last_round) | 1) & _KEPT
        self.last_round = round

    def loss(self, now_ns: int, interval_ns: int) -> float | None:
        return hello_loss(self.first_round, self.last_round, self.rounds_heard, now_ns, interval_ns)

"""A copy of an operator has one producer's part of one input, and subscribes to all of each other input."""

from collections.abc import Callable, Sequence

from dcep.apps.continuous.asking import AskingOperator
from dcep.apps.continuous.messages import CopyRequest
from dcep.apps.runtime.channels import OutputChannel, Position
from dcep.apps.runtime.messenger import Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.cep.buffer import NO_PROGRESS
from dcep.cep.events import Event
from dcep.core.readings import PRODUCER
from dcep.core.units import NEVER


class CopiedOperator(HostedOperator):
    """It never pulls, as it sees only some of the triggers."""

    _latest = NO_PROGRESS, 0, 0  # the time, side and rank of its last event from another node

    def _match(self, side: int, event: Event, arrived_ns: int, released_ns: int) -> list[Event]:
        """An event that all copies get may match on several. One host would go by the partners' order."""
        events = super()._match(side, event, arrived_ns, released_ns)
        assert self.assignment.copy
        if side != self.assignment.copy.side:
            rank = self._latest[2] + 1 if self._latest[:2] == (event.end_ns, side) else 0
            self._latest = event.end_ns, side, rank
            for new in events:
                partner = (
                    () if PRODUCER in self.operator.group else (new.inputs[0].end_ns, new.inputs[0].order)
                )
                new.order = side, rank, partner, new.id
        return events


class AskingCopy(CopiedOperator, AskingOperator):
    """Of a query that has a regime."""


class Fan(OutputChannel):
    """From an operator to the copies of its parent. It keeps its events for those that come later."""

    def __init__(self, messenger: Messenger, open_to: Callable[[int], OutputChannel]) -> None:
        super().__init__(messenger.node, messenger.deployment, lambda delivery: None, local=True)
        self._open_to, self._patience_ns = open_to, messenger.deployment.patience_ns
        self._kept: list[Event] = []
        self._channels: dict[int, OutputChannel] = {}  # by copy's node
        self._left: set[int] = set()  # of those, as a farewell may overtake a request
        self._then: Callable[[], None] | None = None

    def publish(self, events: Sequence[Event], progress_ns: int) -> None:
        self._kept += events
        self._progress_ns = progress_ns
        for channel in list(self._channels.values()):
            channel.publish(events, progress_ns)

    def ask(self, due_ns: int, lease_ns: int) -> None:
        """What one copy asks for, all get."""
        self._wanted_ns = due_ns, lease_ns
        for channel in self._channels.values():
            channel.ask(due_ns, lease_ns)

    def hear(self, request: CopyRequest, node: int) -> None:
        if request.since_ns is None:
            self._left.add(node)
            if channel := self._channels.pop(node, None):
                channel.detach(request.port)
            self._end()
        elif node not in self._left:
            self._channels[node] = channel = self._open_to(node)
            channel.attach([request.port], request.spec, None, Position())
            channel.ask(*self._wanted_ns)
            channel.publish(
                [each for each in self._kept if each.end_ns >= request.since_ns], self._progress_ns
            )

    def when_unused(self, then: Callable[[], None]) -> None:
        """Its query has left, but copies may serve another one, and their requests may still be under way."""
        if self._patience_ns < NEVER:
            self._clock.after(self._patience_ns, self._end, then)

    def _end(self, then: Callable[[], None] | None = None) -> None:
        self._then = then or self._then
        if self._then and not self._channels:
            then, self._then = self._then, None
            then()

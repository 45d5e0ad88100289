"""Runs one operator on a node: its timer, its output and its log."""

from dcep.cep.buffer import Parcel
from dcep.cep.events import Cause, Event
from dcep.cep.matchers import Match
from dcep.cep.processor import Processor
from dcep.cep.splitting import Operator
from dcep.middleware.context import Context
from dcep.middleware.outlet import Outlet
from dcep.middleware.records import Derivation, Discard, Hosting
from dcep.units import NEVER


class HostedOperator:
    def __init__(self, operator: Operator, node: int, outlet: Outlet, context: Context) -> None:
        self._id = operator.id
        self._node = node
        self._outlet = outlet
        self._context = context
        self._processor = Processor(operator, context.buffer_ns, self._discard)
        self._timer_set = False
        context.log.record(Hosting(context.medium.now, operator.id, node))

    def receive(self, side: int, parcel: Parcel) -> None:
        self._emit(self._processor.receive(side, parcel, self._context.medium.now))

    def close(self) -> None:
        self._processor.close()

    def _wake(self) -> None:
        self._timer_set = False
        self._emit(self._processor.wake(self._context.medium.now))

    def _emit(self, matches: list[Match]) -> None:
        medium, buffer = self._context.medium, self._processor.buffer
        if not self._timer_set and buffer.deadline_ns < NEVER:
            self._timer_set = True
            medium.after(buffer.deadline_ns - medium.now, self._wake)
        self._outlet.publish([self._derive(match) for match in matches], buffer.progress_ns)

    def _derive(self, match: Match) -> Event:
        context = self._context
        event = Event.of_match(next(context.event_ids), self._id, match)
        inputs = [input.id for input in match]
        context.log.record(
            Derivation(
                event.id, context.medium.now, self._node, self._id, event.start_ns, event.end_ns, inputs
            )
        )
        return event

    def _discard(self, event: Event, cause: Cause) -> None:
        self._context.log.record(Discard(self._context.medium.now, self._node, self._id, event.id, cause))

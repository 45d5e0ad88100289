"""Gets a moving operator's state across the network, in pieces."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause, Event
from dcep.middleware.adapting.upstream import IDS_PER_MESSAGE, Upstream
from dcep.middleware.components.migrations.base import Events
from dcep.middleware.context import Context
from dcep.middleware.hosting.hosted_operator import State
from dcep.middleware.hosting.merging import Lanes
from dcep.middleware.hosting.outlet import Position
from dcep.middleware.messages import Address, Assignment, Fetch, Key, Piece, Terms
from dcep.middleware.records import Discard, Move
from dcep.middleware.wire import NUMBER_BYTES, event_size, operator_size, piece_sizes
from dcep.placement.base import MAX_REPLICAS

WINDOW_PIECES = 8  # that may be unacknowledged; more would overflow the radio's queue


@dataclass
class Ties:
    """What an operator knows of its own moves, and of where its neighbours run."""

    epoch: int
    addresses: dict[int, Address]  # by side, and of PARENT
    arrived_ns: int


@dataclass(eq=False)
class Transfer:
    assignment: Assignment
    terms: Terms
    ties: Ties
    state: State
    position: Position  # of its output
    stored: list[tuple[int, Parcel]]  # with their sides
    lanes: dict[int, Lanes]  # by side
    origin: int
    destination: int
    start_ns: int
    size: int = 0  # in all, with what is fetched
    pieces: int = 0  # from its origin
    upstream: dict[int, list[tuple[int, int]]] = field(default_factory=dict)  # ids and sizes, by maker
    held: int = 0
    arrived: bool = False  # for the log alone

    @property
    def key(self) -> Key:
        return self.terms.key(self.assignment.operator.id)

    def events(self) -> list[Event]:
        return [*self.state.events(), *(parcel.event for _, parcel in self.stored if parcel.event)]


@dataclass
class _Arrival:
    missing: int
    intact: bool = True
    fetching: bool = False


class Shipping:
    def __init__(
        self,
        node: int,
        context: Context,
        upstream: Upstream,
        post: Callable[..., None],
        arrive: Callable[[Transfer, bool], None],
    ) -> None:
        self._node = node
        self._context = context
        self._post = post
        self._arrive = arrive
        self._strategy = context.parts.migration
        self._sent: list[Transfer] = []
        self._unsent: defaultdict[int, deque[Piece]] = defaultdict(deque)  # by destination
        self._unacknowledged: defaultdict[int, int] = defaultdict(int)
        self._arrivals: dict[Transfer, _Arrival] = {}
        self._upstream = upstream

    def send(self, transfer: Transfer) -> None:
        context, settings = self._context, self._context.settings
        events = {e.id: event_size(e, settings.event_bytes, context.payload_bytes) for e in transfer.events()}
        size = settings.subscription_bytes + operator_size(transfer.assignment.operator)
        if self._strategy.events is Events.SENT:
            size += self._strategy.state_bytes + sum(events.values())
        elif self._strategy.events is Events.FETCHED:
            size += 2 * NUMBER_BYTES * len(events)
            makers = self._upstream.hand_over(transfer.key, events)
            for id, bytes in events.items():
                transfer.upstream.setdefault(makers[id], []).append((id, bytes))
            transfer.size = sum(events.values())
        sizes = piece_sizes(size)
        transfer.size, transfer.pieces, transfer.held = transfer.size + size, len(sizes), len(events)
        self._sent = [*(each for each in self._sent if not each.arrived), transfer]
        for bytes in sizes:
            self._queue(transfer.destination, Piece(transfer.terms.query, transfer, bytes))

    def _queue(self, destination: int, piece: Piece) -> None:
        self._unsent[destination].append(piece)
        self._send_more(destination)

    def _send_more(self, destination: int) -> None:
        """Where messages are carried, waiting for acknowledgements would take a journey each time."""

        def acknowledged() -> None:
            self._unacknowledged[destination] -= 1
            self._send_more(destination)

        carried, unsent = self._context.medium.network.carries_ns, self._unsent[destination]
        while unsent and (carried or self._unacknowledged[destination] < WINDOW_PIECES):
            self._unacknowledged[destination] += 1
            self._post(destination, unsent.popleft(), acknowledged)

    def receive(self, message: Piece | Fetch) -> None:
        transfer = message.transfer
        assert isinstance(transfer, Transfer)
        if isinstance(message, Fetch):
            for id, size in message.events:
                kept = self._upstream.has(id)
                self._queue(
                    transfer.destination, Piece(message.query, transfer, size if kept else NUMBER_BYTES, kept)
                )
            return
        arrival = self._arrivals.setdefault(transfer, _Arrival(transfer.pieces))
        arrival.missing -= 1
        arrival.intact &= message.intact
        if not arrival.missing and not arrival.fetching:
            arrival.fetching = True
            arrival.missing = self._fetch(transfer)
        if not arrival.missing:
            transfer.arrived = True
            self._log(transfer)
            self._arrive(transfer, self._arrivals.pop(transfer).intact)

    def _fetch(self, transfer: Transfer) -> int:
        """Gives the number of events."""
        for maker, events in sorted(transfer.upstream.items()):
            self._upstream.take_over(transfer.key, {id: maker for id, _ in events})
            for first in range(0, len(events), IDS_PER_MESSAGE):
                asked = tuple(events[first : first + IDS_PER_MESSAGE])
                self._post(maker, Fetch(transfer.terms.query, transfer, asked))
        return sum(map(len, transfer.upstream.values()))

    def _log(self, transfer: Transfer) -> None:
        now, (query, operator, generation) = self._context.medium.now, transfer.key
        span = transfer.start_ns, now if transfer.arrived else None
        place = query, operator, generation * MAX_REPLICAS, transfer.origin, transfer.destination
        downtime_ns = 0 if self._strategy.overlaps else now - transfer.start_ns
        self._context.log.record(Move(*span, *place, transfer.held, transfer.size, downtime_ns))

    def lose_events(self) -> None:
        self._upstream.forget()
        for arrival in self._arrivals.values():
            arrival.intact = False
        for destination, unsent in self._unsent.items():
            self._unsent[destination] = deque(piece._replace(intact=False) for piece in unsent)

    def close(self) -> None:
        """Accounts for what is still on its way when the run ends."""
        now, log = self._context.medium.now, self._context.log
        for transfer in (each for each in self._sent if not each.arrived):
            self._log(transfer)
            for event in transfer.events():
                log.record(
                    Discard(now, self._node, *transfer.key[:2], event.id, DiscardCause.STILL_MIGRATING)
                )

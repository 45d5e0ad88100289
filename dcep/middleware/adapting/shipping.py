"""Gets a moving operator's state across the network, in pieces."""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause, Event
from dcep.middleware.components.migrations.base import Events
from dcep.middleware.context import Context
from dcep.middleware.hosting.hosted_operator import State
from dcep.middleware.hosting.merging import Lanes
from dcep.middleware.hosting.outlet import Position, Send
from dcep.middleware.messages import Address, Assignment, Delivery, Fetch, Key, Piece, Terms
from dcep.middleware.records import Discard, Move
from dcep.middleware.wire import NUMBER_BYTES, event_size, operator_size
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.placement.base import MAX_REPLICAS

PIECE_BYTES = 1400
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
        self, node: int, context: Context, post: Callable[..., None], arrive: Callable[[Transfer, bool], None]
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
        self._made: set[int] = set()  # the upstream buffer: what has left this node's producers
        self._makers: dict[int, int] = {}  # of the events that have come here

    def keeping(self, send: Send) -> Send:
        """For an outlet, if the strategy needs upstream buffers."""

        def keep_and_send(delivery: Delivery) -> None:
            if delivery.parcel.event:
                self._made.add(delivery.parcel.event.id)
            send(delivery._replace(maker=self._node))

        return keep_and_send if self._strategy.events is Events.FETCHED else send

    def note(self, delivery: Delivery) -> None:
        if delivery.maker is not None and delivery.parcel.event:
            self._makers[delivery.parcel.event.id] = delivery.maker

    def send(self, transfer: Transfer) -> None:
        context, settings = self._context, self._context.settings
        events = {e.id: event_size(e, settings.event_bytes, context.payload_bytes) for e in transfer.events()}
        size = settings.subscription_bytes + operator_size(transfer.assignment.operator)
        if self._strategy.events is Events.SENT:
            size += self._strategy.state_bytes + sum(events.values())
        elif self._strategy.events is Events.FETCHED:
            size += 2 * NUMBER_BYTES * len(events)
            for id, bytes in events.items():
                transfer.upstream.setdefault(self._makers[id], []).append((id, bytes))
            transfer.size = sum(events.values())
        full, rest = divmod(size - 1, PIECE_BYTES)
        transfer.size, transfer.pieces, transfer.held = transfer.size + size, full + 1, len(events)
        self._sent = [*(each for each in self._sent if not each.arrived), transfer]
        for bytes in [PIECE_BYTES] * full + [rest + 1]:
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
        if isinstance(message, Fetch):
            for id, size in message.events:
                kept = id in self._made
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
        most = MAX_PAYLOAD_BYTES // (2 * NUMBER_BYTES)
        for maker, events in sorted(transfer.upstream.items()):
            self._makers |= {id: maker for id, _ in events}
            for first in range(0, len(events), most):
                self._post(maker, Fetch(transfer.terms.query, transfer, tuple(events[first : first + most])))
        return sum(map(len, transfer.upstream.values()))

    def _log(self, transfer: Transfer) -> None:
        now, (query, operator, generation) = self._context.medium.now, transfer.key
        span = transfer.start_ns, now if transfer.arrived else None
        place = query, operator, generation * MAX_REPLICAS, transfer.origin, transfer.destination
        downtime_ns = 0 if self._strategy.overlaps else now - transfer.start_ns
        self._context.log.record(Move(*span, *place, transfer.held, transfer.size, downtime_ns))

    def lose_events(self) -> None:
        self._made.clear()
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

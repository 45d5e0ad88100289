"""Gets a moving operator's state across the network, in pieces."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from dcep.apps.continuous.host import Host
from dcep.apps.continuous.merging import Lanes
from dcep.apps.continuous.messages import Address, Fetch, Release
from dcep.apps.continuous.pending import Stored
from dcep.apps.runtime.channels import Position, Send
from dcep.apps.runtime.components import Events, Rebuild
from dcep.apps.runtime.messages import (
    NUMBER_BYTES,
    SINK,
    Assignment,
    Delivery,
    Key,
    Piece,
    QuerySpec,
    bare_size,
    piece_sizes,
)
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import State
from dcep.cep.events import DiscardCause, Event
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.placement.base import MAX_REPLICAS

IDS_PER_MESSAGE = MAX_PAYLOAD_BYTES // (2 * NUMBER_BYTES)


class Upstream(Agent):
    """For `migration=rebuild`: a node keeps the events that it made until its consumers release them."""

    def __init__(self, messenger: Messenger, host: Host) -> None:
        super().__init__(messenger)
        strategy = self._deployment.parts.migration
        self._host = host
        self._post = messenger.post
        self._keeps = isinstance(strategy, Rebuild)
        self._batch = strategy.release_events if isinstance(strategy, Rebuild) else None
        self._made: Counter[int] = Counter()  # the buffer: how many consumers may still need each event
        self._makers: defaultdict[Key, dict[int, int]] = defaultdict(dict)  # of what an operator was given
        self._needed: Counter[Key] = Counter()  # how many of those it held at its last release
        messenger.on(Release, self._release)

    def __len__(self) -> int:
        return len(self._made)

    def keeping(self, send: Send) -> Send:
        """For a channel."""

        def keep_and_send(delivery: Delivery) -> None:
            consumers = sum(tap.port.operator != SINK for tap in delivery.taps)
            if delivery.element.event and consumers:
                self._made[delivery.element.event.id] += consumers
                delivery = delivery._replace(maker=self._node.id)
            send(delivery)

        return keep_and_send if self._keeps else send

    def has(self, id: int) -> bool:
        return id in self._made

    def _release(self, release: Release, origin: int) -> None:
        for id in release.events:
            self._made[id] -= 1
            if self._made[id] <= 0:
                del self._made[id]

    def forget(self) -> None:
        self._made.clear()

    def note(self, key: Key, event: Event, maker: int) -> None:
        """An operator here is about to get an event. Releases grow rarer as its state grows."""
        hosted = self._host.operators.get(key)
        if hosted and self._batch and len(self._makers[key]) >= 2 * self._needed[key] + self._batch:
            self._release_all_but(
                key, {each.id for each in (*hosted.held(), *self._host.pending.events(key))}
            )
        self._makers[key][event.id] = maker

    def hand_over(self, key: Key, held: Collection[int]) -> dict[int, int]:
        """The makers of the events that an operator leaves with."""
        if self._batch:
            self._release_all_but(key, held)
        return self._makers.pop(key, {})

    def take_over(self, key: Key, makers: Mapping[int, int]) -> None:
        self._makers[key] |= makers

    def _release_all_but(self, key: Key, held: Collection[int]) -> None:
        makers, done = self._makers[key], defaultdict(list)
        for id in [id for id in makers if id not in held]:
            done[makers.pop(id)].append(id)
        self._needed[key] = len(makers)
        for maker, ids in sorted(done.items()):
            for first in range(0, len(ids), IDS_PER_MESSAGE):
                self._post(maker, Release(key[0], key, tuple(ids[first : first + IDS_PER_MESSAGE])))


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
    spec: QuerySpec
    ties: Ties
    state: State
    position: Position  # of its output
    stored: Stored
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
        return self.spec.key(self.assignment.operator.id)

    def events(self) -> list[Event]:
        return [*self.state.events(), *(element.event for _, element in self.stored if element.event)]


@dataclass
class _Arrival:
    missing: int
    intact: bool = True
    fetching: bool = False


class StateTransfer(Agent):
    def __init__(
        self, messenger: Messenger, upstream: Upstream, arrive: Callable[[Transfer, bool], None]
    ) -> None:
        super().__init__(messenger)
        self._post = messenger.post
        self._arrive = arrive
        self._strategy = self._deployment.parts.migration
        self._sent: list[Transfer] = []
        self._unsent: defaultdict[int, deque[Piece]] = defaultdict(deque)  # by destination
        self._unacknowledged: defaultdict[int, int] = defaultdict(int)
        self._arrivals: dict[Transfer, _Arrival] = {}
        self._upstream = upstream
        messenger.on(Piece, self._take)
        messenger.on(Fetch, self._serve)

    def send(self, transfer: Transfer) -> None:
        events = {event.id: self._deployment.size_of(event) for event in transfer.events()}
        size = bare_size(transfer.assignment.operator, self._deployment)
        if self._strategy.events is Events.SENT:
            size += sum(events.values())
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
            self._queue(transfer.destination, Piece(transfer.spec.query, transfer, bytes))

    def _queue(self, destination: int, piece: Piece) -> None:
        self._unsent[destination].append(piece)
        self._send_more(destination)

    def _send_more(self, destination: int) -> None:
        """Where messages are carried, waiting for acknowledgements would take a journey each time."""

        def acknowledged() -> None:
            self._unacknowledged[destination] -= 1
            self._send_more(destination)

        carried, unsent = self._node.routes.carries_ns, self._unsent[destination]
        while unsent and (carried or self._unacknowledged[destination] < WINDOW_PIECES):
            self._unacknowledged[destination] += 1
            self._post(destination, unsent.popleft(), acknowledged)

    def _serve(self, fetch: Fetch, origin: int) -> None:
        for id, size in fetch.events:
            kept = self._upstream.has(id)
            self._queue(origin, Piece(fetch.query, fetch.transfer, size if kept else NUMBER_BYTES, kept))

    def _take(self, message: Piece, origin: int) -> None:
        transfer: Transfer = message.of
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
                self._post(maker, Fetch(transfer.spec.query, transfer, asked))
        return sum(map(len, transfer.upstream.values()))

    def _log(self, transfer: Transfer) -> None:
        now, (query, operator, generation) = self._node.clock.now, transfer.key
        span = transfer.start_ns, now if transfer.arrived else None
        place = query, operator, generation * MAX_REPLICAS, transfer.origin, transfer.destination
        downtime_ns = 0 if self._strategy.overlaps else now - transfer.start_ns
        self._node.log.row("migrations", *span, *place, transfer.held, transfer.size, downtime_ns)

    def lose_events(self) -> None:
        self._upstream.forget()
        for arrival in self._arrivals.values():
            arrival.intact = False
        for destination, unsent in self._unsent.items():
            self._unsent[destination] = deque(piece._replace(intact=False) for piece in unsent)

    def close(self) -> None:
        """Accounts for what is still on its way when the run ends."""
        now, log = self._node.clock.now, self._node.log
        for transfer in (each for each in self._sent if not each.arrived):
            self._log(transfer)
            for event in transfer.events():
                log.row(
                    "discards", now, self._node.id, *transfer.key[:2], event.id, DiscardCause.STILL_MIGRATING
                )

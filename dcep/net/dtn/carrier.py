"""One node's side of its contacts: it greets, offers what it holds, and requests what it has not seen."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from dcep.core.units import NEVER, SECOND
from dcep.net.dtn.store import Bundle, Copy, Note, Router, Store
from dcep.net.network import MAX_PAYLOAD_BYTES, Release

PATIENCE_NS = SECOND  # of silence from a neighbour, before others are asked for what it owes
HEADER_BYTES = 8
ENTRY_BYTES = 8  # a message's origin, destination and number; or a node and a router's number for it
MAX_ENTRIES = (MAX_PAYLOAD_BYTES - HEADER_BYTES) // ENTRY_BYTES


class Greeting(NamedTuple):
    note: Note
    answer: bool


class Offer(NamedTuple):
    """A summary vector, or what has been added to it since."""

    ids: Sequence[int]


class Request(NamedTuple):
    ids: Sequence[int]


class Refusal(NamedTuple):
    """What was requested is gone, or may no longer be copied."""

    ids: Sequence[int]


class Receipt(NamedTuple):
    """What was offered has reached the sender of this, its destination, before."""

    ids: Sequence[int]


class Transfer(NamedTuple):
    copy: Copy
    kept: int  # tokens
    given: int


Summary = Greeting | Offer | Request | Refusal | Receipt
Frame = Summary | Transfer  # what one node sends a neighbour


def size_of(summary: Summary) -> int:
    return HEADER_BYTES + ENTRY_BYTES * len(summary[0])


def framed(kind: type[Offer | Request | Refusal | Receipt], ids: list[int]) -> Iterator[Summary]:
    for start in range(0, len(ids), MAX_ENTRIES):
        yield kind(ids[start : start + MAX_ENTRIES])


class ConvergenceLayer(Protocol):
    """What a carrier gets from below."""

    now: int
    hold_ns: int  # for which a neighbour that was heard counts as there

    addressed: defaultdict[int, set[int]]  # ids by destination, which an offer names with each id

    def after(self, delay_ns: int, action: Callable[..., None], *arguments: Any) -> None: ...

    def offer_delay_ns(self, node: int) -> int: ...

    def transmit(self, node: int, neighbour: int, frame: Frame) -> None:
        """One at a time: `Carrier.sent` follows."""

    def is_sending(self, node: int) -> bool: ...

    def heard_until_ns(self, node: int, neighbour: int) -> int: ...

    def watch(self, node: int, neighbour: int) -> None:
        """`Carrier.hear` follows the neighbour's next HELLO."""


class _Contact:
    def __init__(self, neighbour: int) -> None:
        self.neighbour = neighbour
        self.open = True  # False from a failure until the neighbour is heard again
        self.greeted_ns = self.active_ns = self.until_ns = -NEVER
        self.timed = False
        # Outward, a message is first unoffered, then due, and requested once the neighbour wants it.
        self.unoffered: set[int] = set()
        self.due: set[int] = set()
        self.requested: OrderedDict[int, None] = OrderedDict()
        self.outbox: deque[Frame] = deque()
        # Inward, it is owed by this neighbour, or in reserve while another owes it.
        self.owed: set[int] = set()
        self.reserve: set[int] = set()


class Carrier:
    """It takes a message only once, even if it has had to drop it."""

    def __init__(self, node: int, link: ConvergenceLayer, store: Store, router: Router) -> None:
        self._node = node
        self._link = link
        self._store = store
        self._router = router
        self._arrived: set[int] = set()  # those addressed to this node
        self._owed: set[int] = set()
        self._contacts: dict[int, _Contact] = {}
        self._turns: dict[_Contact, None] = {}  # those that may have something to send
        self._offer_timed = False

    def originate(self, bundle: Bundle) -> None:
        self._take(bundle, 0, self._router.tokens(), self._node)
        self._send_next()

    def expire(self, id: int) -> None:
        self._store.release(id, Release.EXPIRED)
        self._store.dropped.discard(id)
        self._arrived.discard(id)

    def stop(self, cause: Release) -> None:
        self._store.clear(cause)
        self._contacts.clear()
        self._turns.clear()

    def hear(self, neighbour: int, new: bool) -> None:
        """A HELLO: the first for some time, or one that was watched for."""
        contact = self._in_touch(neighbour)
        has_reason = self._router.idle_greetings or self._store.copies
        if has_reason and contact.greeted_ns < (self._link.now - self._link.hold_ns if new else 0):
            self._greet(contact, answer=False)
        self._send_next()

    def receive(self, neighbour: int, frame: Frame) -> None:
        contact = self._in_touch(neighbour)
        if isinstance(frame, Transfer):
            bundle = frame.copy.bundle
            contact.owed.discard(bundle.id)
            self._owed.discard(bundle.id)
            if self._is_new(bundle.id) and not bundle.expired:
                self._take(bundle, frame.copy.hops + 1, frame.given, neighbour)
        else:
            self._read(contact, frame)
        if contact.greeted_ns < 0:
            self._greet(contact, answer=False)
        if self._turns:
            self._send_next()

    def _is_new(self, id: int) -> bool:
        return id not in self._store.copies and id not in self._store.dropped and id not in self._arrived

    def _read(self, contact: _Contact, summary: Summary) -> None:
        match summary:
            case Offer(ids):
                contact.unoffered.difference_update(ids)
                contact.due.difference_update(ids)
                if arrived := self._arrived.intersection(ids):
                    self._post(contact, framed(Receipt, sorted(arrived)))
                self._request(contact, ids)
            case Request(ids):
                contact.requested.update(dict.fromkeys(ids))
                self._turns[contact] = None
            case Refusal(ids):
                self._ask_others(contact, contact.owed.intersection(ids))
            case Receipt(ids):
                for id in ids:
                    self._store.release(id, Release.DELIVERED)
            case Greeting(note, answer):
                if not answer:  # before the note is taken in, or the neighbour would be told its own news
                    self._greet(contact, answer=True)
                self._router.meet(contact.neighbour, note)
                self._ask_others(contact, set(contact.owed))  # it may have restarted, and offers them anew
                contact.unoffered = set(self._store.copies)
                self._offer_to(contact)

    def sent(self, neighbour: int, frame: Frame, acknowledged: bool) -> None:
        contact = self._contacts.get(neighbour)
        if contact and not acknowledged:
            if not isinstance(frame, Transfer):
                contact.outbox.appendleft(frame)
            self._pause(contact)
        elif contact:
            contact.active_ns = self._link.now
            if isinstance(frame, Transfer):
                copy = frame.copy
                contact.requested.pop(copy.bundle.id, None)
                if neighbour == copy.bundle.destination:
                    self._store.release(copy.bundle.id, Release.DELIVERED)
                elif not frame.kept:
                    self._store.release(copy.bundle.id, Release.HANDED_OVER)
                else:
                    copy.tokens, copy.forwards = frame.kept, copy.forwards + 1
                    self._store.rank_again(copy)
        self._send_next()

    def _in_touch(self, neighbour: int) -> _Contact:
        contact = self._contacts.get(neighbour) or self._contacts.setdefault(neighbour, _Contact(neighbour))
        contact.active_ns = self._link.now
        contact.until_ns = self._link.now + self._link.hold_ns
        if not contact.open:
            contact.open = True
            reserve, contact.reserve = contact.reserve, set()
            self._request(contact, reserve)
            self._offer_to(contact)
            self._turns[contact] = None
        return contact

    def _is_there(self, contact: _Contact) -> bool:
        """Forgets a neighbour that has been silent for too long."""
        if contact.until_ns < self._link.now:
            contact.until_ns = self._link.heard_until_ns(self._node, contact.neighbour)
            if contact.until_ns < self._link.now:
                self._pause(contact)
                del self._contacts[contact.neighbour]
        return contact.until_ns >= self._link.now

    def _greet(self, contact: _Contact, answer: bool) -> None:
        contact.greeted_ns = now = self._link.now
        self._post(contact, [Greeting(self._router.note(), answer)])
        if self._router.greet_every_ns and not answer:
            self._link.after(self._router.greet_every_ns, self._greet_again, contact, now)

    def _greet_again(self, contact: _Contact, greeted_ns: int) -> None:
        current = self._contacts.get(contact.neighbour) is contact
        if current and self._is_there(contact) and contact.greeted_ns - greeted_ns < self._link.hold_ns:
            self._greet(contact, answer=False)
        self._send_next()

    def _take(self, bundle: Bundle, hops: int, tokens: int, giver: int) -> None:
        id = bundle.id
        bundle.seen_by.append(self)
        if bundle.destination == self._node:
            self._arrived.add(id)
            return
        if not self._store.add(Copy(bundle, self._link.now, hops, tokens)):
            return
        for neighbour, contact in self._contacts.items():
            if id in contact.reserve:
                contact.reserve.remove(id)
            elif neighbour == bundle.destination:
                contact.due.add(id)
                self._turns[contact] = None
            elif neighbour != giver:
                contact.unoffered.add(id)
                if not self._offer_timed:
                    self._offer_timed = True
                    self._link.after(self._link.offer_delay_ns(self._node), self._offer)

    def _offer(self) -> None:
        self._offer_timed = False
        for contact in list(self._contacts.values()):
            if self._is_there(contact) and contact.open and contact.unoffered:
                self._offer_to(contact)
        self._send_next()

    def _offer_to(self, contact: _Contact) -> None:
        store, neighbour = self._store, contact.neighbour
        ids, contact.unoffered = store.copies.keys() & contact.unoffered, set()
        contact.due |= self._router.worth_offering(ids, store, neighbour)
        contact.due |= ids & self._link.addressed[neighbour]
        self._turns[contact] = None

    def _request(self, contact: _Contact, offered: Iterable[int]) -> None:
        """Of one neighbour at a time, so that a message crosses the air to this node only once."""
        wanted, store = [], self._store
        for id in sorted(set(offered).difference(store.copies).difference(store.dropped) - self._arrived):
            if id in self._owed:
                contact.reserve.add(id)
            else:
                wanted.append(id)
        if wanted:
            self._owed.update(wanted)
            contact.owed.update(wanted)
            self._post(contact, framed(Request, wanted))
            if not contact.timed:
                contact.timed = True
                self._link.after(PATIENCE_NS, self._check_patience, contact)

    def _check_patience(self, contact: _Contact) -> None:
        left_ns = contact.active_ns + PATIENCE_NS - self._link.now
        waiting = bool(contact.owed) and self._contacts.get(contact.neighbour) is contact
        contact.timed = waiting and left_ns > 0
        if contact.timed:
            self._link.after(left_ns, self._check_patience, contact)
        elif waiting:
            self._pause(contact)
            self._send_next()

    def _pause(self, contact: _Contact) -> None:
        contact.open = False
        contact.reserve |= contact.owed
        self._ask_others(contact, set(contact.owed))
        self._link.watch(self._node, contact.neighbour)

    def _ask_others(self, contact: _Contact, ids: set[int]) -> None:
        contact.owed -= ids
        self._owed -= ids
        for other in self._contacts.values() if ids else ():
            if other.open and other is not contact:
                offered = ids & other.reserve
                other.reserve -= offered
                self._request(other, offered)

    def _post(self, contact: _Contact, frames: Iterable[Frame]) -> None:
        contact.outbox.extend(frames)
        self._turns[contact] = None

    def _send_next(self) -> None:
        """Neighbours take turns, a frame each."""
        turns = self._turns
        while turns and not self._link.is_sending(self._node):
            contact = next(iter(turns))
            del turns[contact]
            if contact.open and (frame := self._next_frame(contact)):
                if contact.outbox or contact.requested:
                    turns[contact] = None
                self._link.transmit(self._node, contact.neighbour, frame)

    def _next_frame(self, contact: _Contact) -> Frame | None:
        store = self._store
        if contact.due:
            due, contact.due = store.copies.keys() & contact.due, set()
            own = due & self._link.addressed[contact.neighbour]
            contact.outbox.extend(framed(Offer, sorted(own) + sorted(due - own)))
        refused: list[int] = []
        while contact.requested and not contact.outbox:
            id = next(iter(contact.requested))
            if copy := store.copies.get(id):
                kept, given = self._router.split(copy.tokens)
                if given or contact.neighbour == copy.bundle.destination:
                    if refused:
                        contact.outbox.extend(framed(Refusal, refused))
                    return Transfer(copy, kept, given)
            del contact.requested[id]
            refused.append(id)
        contact.outbox.extend(framed(Refusal, refused))
        return contact.outbox.popleft() if contact.outbox else None

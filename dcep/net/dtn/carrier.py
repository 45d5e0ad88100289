"""One node's side of its contacts: it greets, offers what it holds, and requests what it has not seen."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Collection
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


# These four are lists of ids.


class Offer(list[int]):
    """A summary vector, or what has been added to it since."""


class Request(list[int]):
    pass


class Refusal(list[int]):
    """What was requested is gone, or may no longer be copied."""


class Receipt(list[int]):
    """What was offered has reached the sender of this, its destination, before."""


class Transfer(NamedTuple):
    copy: Copy
    kept: int  # tokens
    given: int


Summary = Greeting | Offer | Request | Refusal | Receipt
Frame = Summary | Transfer  # what one node sends a neighbour


def size_of(summary: Summary) -> int:
    return HEADER_BYTES + ENTRY_BYTES * len(summary.note if type(summary) is Greeting else summary)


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

    def post(self, summary: Offer | Request | Refusal | Receipt) -> None:
        """In as many frames as it needs."""
        while len(summary) > MAX_ENTRIES:
            self.outbox.append(type(summary)(summary[:MAX_ENTRIES]))
            del summary[:MAX_ENTRIES]
        self.outbox.append(summary)


class Carrier:
    """It takes a message only once, even if it has had to drop it."""

    def __init__(self, node: int, link: ConvergenceLayer, store: Store, router: Router) -> None:
        self._node = node
        self._link = link
        self._store = store
        self._router = router
        self._taken: set[int] = set()
        self._arrived: set[int] = set()  # those of them that are addressed to this node
        self._owed: set[int] = set()
        self._contacts: dict[int, _Contact] = {}
        self._turns: dict[_Contact, None] = {}  # those that may have something to send
        self._offer_timed = False

    def originate(self, bundle: Bundle) -> None:
        self._take(bundle, 0, self._router.tokens(), self._node)
        self._send_next()

    def expire(self, id: int) -> None:
        self._store.release(id, Release.EXPIRED)
        self._taken.discard(id)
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
        if type(frame) is Offer:
            contact.unoffered.difference_update(frame)
            contact.due.difference_update(frame)
            if self._arrived and (arrived := self._arrived.intersection(frame)):
                contact.post(Receipt(sorted(arrived)))
                self._turns[contact] = None
            self._request(contact, frame)
        elif type(frame) is Transfer:
            copy, _, given = frame
            bundle = copy.bundle
            contact.owed.discard(bundle.id)
            self._owed.discard(bundle.id)
            if bundle.id not in self._taken and not bundle.expired:
                self._take(bundle, copy.hops + 1, given, neighbour)
        elif type(frame) is Request:
            for id in frame:
                contact.requested[id] = None
            self._turns[contact] = None
        elif type(frame) is Greeting:
            self._meet(contact, *frame)
        elif type(frame) is Refusal:
            self._ask_others(contact, contact.owed.intersection(frame))
        elif type(frame) is Receipt:
            for id in frame:
                self._store.release(id, Release.DELIVERED)
        if contact.greeted_ns < 0:
            self._greet(contact, answer=False)
        if self._turns:
            self._send_next()

    def _meet(self, contact: _Contact, note: Note, answer: bool) -> None:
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
            if type(frame) is Transfer:
                copy = frame.copy
                contact.requested.pop(copy.bundle.id, None)
                if neighbour == copy.bundle.destination:
                    self._store.release(copy.bundle.id, Release.DELIVERED)
                elif not frame.kept:
                    self._store.release(copy.bundle.id, Release.HANDED_OVER)
                else:
                    copy.tokens, copy.forwards = frame.kept, copy.forwards + 1
                    self._store.rank_again(copy)
        if self._turns:
            self._send_next()

    def _in_touch(self, neighbour: int) -> _Contact:
        contact = self._contacts.get(neighbour) or self._contacts.setdefault(neighbour, _Contact(neighbour))
        contact.active_ns = now = self._link.now
        contact.until_ns = now + self._link.hold_ns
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
        contact.outbox.append(Greeting(self._router.note(), answer))
        self._turns[contact] = None
        if self._router.greet_every_ns and not answer:
            self._link.after(self._router.greet_every_ns, self._greet_again, contact, now)

    def _greet_again(self, contact: _Contact, greeted_ns: int) -> None:
        current = self._contacts.get(contact.neighbour) is contact
        if current and self._is_there(contact) and contact.greeted_ns - greeted_ns < self._link.hold_ns:
            self._greet(contact, answer=False)
        self._send_next()

    def _take(self, bundle: Bundle, hops: int, tokens: int, giver: int) -> None:
        id, destination = bundle.id, bundle.destination
        bundle.seen_by.append(self)
        self._taken.add(id)
        if destination == self._node:
            self._arrived.add(id)
            return
        if not self._store.add(Copy(bundle, self._link.now, hops, tokens)):
            return
        for neighbour, contact in self._contacts.items():
            if id in contact.reserve:
                contact.reserve.remove(id)
            elif neighbour == destination:
                contact.due.add(id)
                self._turns[contact] = None
            elif neighbour != giver:
                contact.unoffered.add(id)
                if not self._offer_timed:
                    self._offer_timed = True
                    self._link.after(self._link.offer_delay_ns(self._node), self._offer)

    def _offer(self) -> None:
        self._offer_timed, now = False, self._link.now
        for contact in list(self._contacts.values()):
            if (contact.until_ns >= now or self._is_there(contact)) and contact.open and contact.unoffered:
                self._offer_to(contact)
        self._send_next()

    def _offer_to(self, contact: _Contact) -> None:
        store, neighbour = self._store, contact.neighbour
        ids, contact.unoffered = store.copies.keys() & contact.unoffered, set()
        worthy = self._router.worth_offering(ids, store, neighbour)
        contact.due |= ids if worthy is ids else worthy | (ids & self._link.addressed[neighbour])
        self._turns[contact] = None

    def _request(self, contact: _Contact, offered: Collection[int]) -> None:
        """Of one neighbour at a time, so that a message crosses the air to this node only once."""
        if self._taken.issuperset(offered):
            return
        wanted = set(offered) - self._taken
        if not wanted.isdisjoint(self._owed):
            contact.reserve |= wanted & self._owed
            wanted = wanted - self._owed
        if wanted:
            self._owed |= wanted
            contact.owed |= wanted
            contact.post(Request(sorted(wanted)))
            self._turns[contact] = None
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

    def _send_next(self) -> None:
        """Neighbours take turns, a frame each."""
        turns = self._turns
        if self._link.is_sending(self._node):
            return
        while turns:
            contact = next(iter(turns))
            del turns[contact]
            if contact.open and (frame := self._next_frame(contact)):
                if contact.outbox or contact.requested:
                    turns[contact] = None
                self._link.transmit(self._node, contact.neighbour, frame)
                return

    def _next_frame(self, contact: _Contact) -> Frame | None:
        if contact.due:
            due, contact.due = self._store.copies.keys() & contact.due, set()
            if own := due & self._link.addressed[contact.neighbour]:
                contact.post(Offer(sorted(own) + sorted(due - own)))
            elif due:
                contact.post(Offer(sorted(due)))
        if contact.requested and not contact.outbox and (transfer := self._next_transfer(contact)):
            return transfer
        return contact.outbox.popleft() if contact.outbox else None

    def _next_transfer(self, contact: _Contact) -> Transfer | None:
        """What was requested before it is refused."""
        refused, transfer = [], None
        for id in contact.requested:
            if copy := self._store.copies.get(id):
                kept, given = self._router.split(copy.tokens)
                if given or contact.neighbour == copy.bundle.destination:
                    transfer = Transfer(copy, kept, given)
                    break
            refused.append(id)
        if refused:
            contact.post(Refusal(refused))
            for id in refused:
                del contact.requested[id]
        return transfer

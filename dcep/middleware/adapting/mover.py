"""Migration: hands a node's operators over to other nodes, and has their messages follow them.

Only an operator's owner moves it, and gives it up as it does, so there is one owner at a time. Its channels
keep their numbering, so nothing is lost or repeated on the way. A node that it has left forwards for ever.
"""

from collections import defaultdict
from collections.abc import Callable

from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause
from dcep.middleware.adapting.shipping import Shipping, Ties, Transfer
from dcep.middleware.adapting.upstream import Upstream
from dcep.middleware.components.migrations.base import Events
from dcep.middleware.context import Context
from dcep.middleware.hosting.host import Host
from dcep.middleware.hosting.hosted_operator import HostedOperator
from dcep.middleware.hosting.merging import Lanes
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import (
    PARENT,
    Address,
    Delivery,
    Fetch,
    Key,
    Migrating,
    Notice,
    Order,
    Piece,
    Port,
    Redirect,
    Release,
    Relief,
    Status,
    Tap,
    output_port,
)


class Mover:
    def __init__(
        self,
        node: int,
        context: Context,
        host: Host,
        trail: Trail,
        post: Callable[..., None],
        deliver: Callable[[Delivery], None],
    ) -> None:
        self.upstream = Upstream(node, context, host, post)
        self._shipping = Shipping(node, context, self.upstream, post, self._arrive)
        self.when_owned: Callable[[HostedOperator], None] = lambda hosted: None
        self._node = node
        self._context = context
        self._host = host
        self._trail = trail
        self._post = post
        self._deliver = deliver
        self._strategy = context.parts.migration
        self._ties: dict[Key, Ties] = {}  # of the operators that it owns
        self._left_for: dict[Key, Address] = {}
        self._early: defaultdict[Key, list[Delivery | Notice]] = defaultdict(list)  # before their operator
        self._lanes: defaultdict[Key, defaultdict[int, Lanes]] = defaultdict(lambda: defaultdict(Lanes))
        self._fed_epochs: dict[Port, int] = {}

    def owns(self, hosted: HostedOperator) -> bool:
        return hosted.key in self._ties and self._host.operators.get(hosted.key) is hosted

    def ties(self, hosted: HostedOperator) -> Ties:
        return self._ties[hosted.key]

    def status(self, hosted: HostedOperator) -> Status:
        address = Address(self._ties[hosted.key].epoch, self._node)
        return Status(hosted.terms.query, hosted.key, address, hosted.assignment.replica)

    def may_move(self, hosted: HostedOperator) -> bool:
        """Replicas and their neighbours never announce themselves, and so never move."""
        return _is_single(hosted) and len(self._ties[hosted.key].addresses) > len(hosted.operator.children)

    def settle(self, hosted: HostedOperator, ties: Ties | None = None) -> None:
        """Takes an operator on, and tells those of its neighbours that it knows."""
        key, operator, terms = hosted.key, hosted.operator, hosted.terms
        parent = Address(0, hosted.assignment.parent_hosts[0])
        self._ties[key] = ties = ties or Ties(0, {PARENT: parent}, self._context.medium.now)
        address = Address(ties.epoch, self._node)
        for side, (epoch, node) in ties.addresses.items() if _is_single(hosted) else ():
            other, role = (
                (operator.parent, operator.side) if side == PARENT else (operator.children[side], PARENT)
            )
            if other is not None:
                self._post(node, Notice(terms.query, terms.key(other), role, address, epoch))
        if operator.stream and ties.epoch:
            redirect = Redirect(terms.query, operator.stream, terms.port(operator.id), address)
            self._post(self._context.roles.sources[operator.stream], redirect)
        self.when_owned(hosted)
        self._release(key)

    def _release(self, key: Key) -> None:
        for message in self._early.pop(key, ()):
            if isinstance(message, Delivery):
                self._deliver(message)
            else:
                self.receive(message)

    def admit(self, delivery: Delivery, port: Port, parcel: Parcel) -> Parcel | None:
        """The parcel for this node to take, if any. What is for an operator that has left follows it."""
        key = port[:3]
        if key not in self._ties and (delivery.epoch or key in self._left_for) and key not in self._host.gone:
            forwarded = self._send_on(key, delivery._replace(taps=(Tap(port, 0),), parcel=parcel))
            if not (forwarded and key in self._host.operators):  # else its old instance still runs here
                return None
        if delivery.maker is not None and parcel.event:
            self.upstream.note(key, parcel.event, delivery.maker)
        if delivery.lane is None:
            return parcel
        lanes = self._lanes[key][port.side]
        if parcel.event and not lanes.seen.is_new(parcel):
            parcel = self._host.shelf.emptied(key, parcel, DiscardCause.DOUBLED)
        return lanes.merged(delivery.lane, parcel)

    def _send_on(self, key: Key, message: Delivery | Notice) -> bool:
        """False if it waits here, as its operator is on the way."""
        address = self._left_for.get(key)
        if address and address.epoch > message.epoch:
            self._post(address.node, message._replace(epoch=address.epoch))
            return True
        self._early[key].append(message)
        return False

    def receive(self, message: Notice | Redirect | Order | Migrating) -> None:
        if isinstance(message, Piece | Fetch):
            self._shipping.receive(message)
            return
        if isinstance(message, Release):
            self.upstream.release(message)
            return
        if isinstance(message, Redirect):
            if message.address.epoch > self._fed_epochs.get(message.port, 0):
                self._fed_epochs[message.port] = message.address.epoch
                self._host.sources[message.stream].outlets.redirect(message.port, message.address.node)
            return
        key, hosted = message.key, self._host.operators.get(message.key)
        if isinstance(message, Relief):
            if key not in self._ties and self._left_for[key].epoch == message.epoch:
                self._retire(key)
        elif hosted and self.owns(hosted):
            if isinstance(message, Notice):
                self._learn(hosted, message)
            elif message.origin == self.status(hosted).address and self.may_move(hosted):
                self.move(hosted, message.destination)
        elif isinstance(message, Notice) and key not in self._host.gone:
            self._send_on(key, message)

    def _learn(self, hosted: HostedOperator, notice: Notice) -> None:
        addresses = self._ties[hosted.key].addresses
        if notice.side not in addresses or addresses[notice.side] < notice.address:
            addresses[notice.side] = notice.address
            if notice.side == PARENT:
                hosted.outlets.redirect(output_port(hosted.operator, hosted.terms), notice.address.node)

    def move(self, hosted: HostedOperator, destination: int) -> None:
        key, host, overlaps = hosted.key, self._host, self._strategy.overlaps
        status = self.status(hosted)
        ties, port = self._ties.pop(key), output_port(hosted.operator, hosted.terms)
        ties.epoch += 1
        self._left_for[key] = Address(ties.epoch, destination)
        stored = host.shelf.take_all(key)
        if self._strategy.events is Events.DROPPED:
            hosted.lose_events(DiscardCause.STATE_LOST)
            stored = [
                (side, host.shelf.emptied(key, parcel, DiscardCause.STATE_LOST)) for side, parcel in stored
            ]
        position, lanes = hosted.outlets.position(port), self._lanes[key]
        transfer = Transfer(
            hosted.assignment._replace(
                parent_hosts=(ties.addresses[PARENT].node,),
                children_at=tuple(
                    (ties.addresses[side].node,) for side in range(len(hosted.operator.children))
                ),
            ),
            hosted.terms,
            ties,
            hosted.state(),
            position.beside() if overlaps else position,
            stored,
            {side: each.copy() for side, each in lanes.items()},
            self._node,
            destination,
            self._context.medium.now,
        )
        if overlaps:
            for side, parcel in stored:
                host.shelf.put(key, side, parcel)
        else:
            host.let_go(hosted)
        self._trail.went(port, destination)
        self._shipping.send(transfer)
        self._post(
            hosted.terms.coordinator, status._replace(awaits=(destination, *sorted(transfer.upstream)))
        )

    def _retire(self, key: Key) -> None:
        """The old instance, if it still runs here."""
        if hosted := self._host.operators.get(key):
            hosted.close(DiscardCause.HANDED_OVER)
            self._host.shelf.discard_all(key, DiscardCause.HANDED_OVER)
            self._host.let_go(hosted)

    def _arrive(self, transfer: Transfer, intact: bool) -> None:
        key, host, now = transfer.key, self._host, self._context.medium.now
        self._retire(key)
        if self._strategy.overlaps:
            self._post(transfer.origin, Relief(transfer.terms.query, key, transfer.ties.epoch))
        self._lanes[key] = defaultdict(Lanes, transfer.lanes)
        hosted = host.take_in(transfer.assignment, transfer.terms, transfer.state, transfer.position)
        runs = key in host.operators
        if runs and not intact:
            hosted.lose_events(DiscardCause.STATE_LOST)
        for side, parcel in transfer.stored:
            if not runs:
                host.shelf.emptied(key, parcel, DiscardCause.UNSUBSCRIBED)
            else:
                host.shelf.put(
                    key, side, parcel if intact else host.shelf.emptied(key, parcel, DiscardCause.STATE_LOST)
                )
        if runs:
            transfer.ties.arrived_ns = now
            host.activator.resume(hosted)
            self.settle(hosted, transfer.ties)
        else:
            self._release(key)

    def lose_events(self) -> None:
        self._shipping.lose_events()
        self._empty_early(DiscardCause.CRASHED)

    def close(self) -> None:
        self._shipping.close()
        self._empty_early(DiscardCause.STILL_MIGRATING)

    def _empty_early(self, cause: DiscardCause) -> None:
        for key, messages in self._early.items():
            messages[:] = [
                each._replace(parcel=self._host.shelf.emptied(key, each.parcel, cause))
                if isinstance(each, Delivery)
                else each
                for each in messages
            ]


def _is_single(hosted: HostedOperator) -> bool:
    return hosted.assignment.alone and len(hosted.assignment.parent_hosts) == 1

"""Migration: hands a node's operators over to other nodes, and has their messages follow them.

Only an operator's owner moves it, and gives it up as it does, so there is one owner at a time. Its channels
keep their numbering, so nothing is lost or repeated on the way. A node that it has left forwards for ever.
"""

from collections import defaultdict
from collections.abc import Callable

from dcep.apps.continuous.host import Host
from dcep.apps.continuous.merging import Lanes
from dcep.apps.continuous.messages import PARENT, Address, Notice, Order, Redirect, Refusal, Relief, Status
from dcep.apps.continuous.pending import Stored
from dcep.apps.continuous.transfer import StateTransfer, Ties, Transfer, Upstream
from dcep.apps.runtime.channels import Outputs
from dcep.apps.runtime.components import Events
from dcep.apps.runtime.messages import Assignment, Delivery, Key, Payload, Port, QuerySpec, Tap
from dcep.apps.runtime.messenger import Agent, Messenger
from dcep.apps.runtime.operators import HostedOperator
from dcep.cep.buffer import StreamElement
from dcep.cep.events import DiscardCause
from dcep.placement.triggers import Adaptive


class Migrator(Agent):
    def __init__(self, messenger: Messenger, model: Adaptive, host: Host) -> None:
        super().__init__(messenger)
        self.upstream = Upstream(messenger, host)
        self._state_transfer = StateTransfer(messenger, self.upstream, self._arrive)
        self.when_owned: Callable[[HostedOperator], None] = lambda hosted: None
        self._sources = self._deployment.roles.sources
        self._host = host
        self._post = messenger.post
        self._strategy = self._deployment.parts.migration
        self._awaited = model.hosts_decide  # whether the outcome of an order is
        self._ties: dict[Key, Ties] = {}  # of the operators that it owns
        self._left_for: dict[Key, Address] = {}
        self._early: defaultdict[Key, list[Delivery | Notice]] = defaultdict(list)  # before their operator
        self._lanes: defaultdict[Key, defaultdict[int, Lanes]] = defaultdict(lambda: defaultdict(Lanes))
        self._fed_epochs: dict[Port, int] = {}
        self._lent: dict[Key, tuple[Outputs, Port]] = {}  # by the key that the borrower knows
        host.when_installed, host.when_lent = self.settle, self._lend
        messenger.on(Notice, self._hear_notice)
        messenger.on(Redirect, self._hear_redirect)
        messenger.on(Order, self._obey)
        messenger.on(Relief, self._relieve)

    def owns(self, hosted: HostedOperator) -> bool:
        return hosted.key in self._ties and self._host.operators.get(hosted.key) is hosted

    def ties(self, hosted: HostedOperator) -> Ties:
        return self._ties[hosted.key]

    def status(self, hosted: HostedOperator) -> Status:
        address = Address(self._ties[hosted.key].epoch, self._node.id)
        return Status(
            hosted.spec.query, hosted.key, address, hosted.assignment.replica, lent=_is_bound(hosted)
        )

    def tell_coordinator(
        self, spec: QuerySpec, news: Payload, then: Callable[[], None] | None = None
    ) -> None:
        assert spec.coordinator is not None
        self._post(spec.coordinator, news, then)

    def may_move(self, hosted: HostedOperator) -> bool:
        """Replicas and their neighbours never announce themselves, and so never move."""
        knows_all = len(self._ties[hosted.key].addresses) > len(hosted.operator.children)
        return knows_all and _is_single(hosted.assignment) and not _is_bound(hosted)

    def settle(self, hosted: HostedOperator, ties: Ties | None = None) -> None:
        """Takes an operator on, and tells those of its neighbours that it knows."""
        key, operator, spec = hosted.key, hosted.operator, hosted.spec
        parent = Address(0, hosted.assignment.parent_hosts[0])
        self._ties[key] = ties = ties or Ties(0, {PARENT: parent}, self._node.clock.now)
        address = Address(ties.epoch, self._node.id)
        for side, (epoch, node) in ties.addresses.items() if _is_single(hosted.assignment) else ():
            other, role = (
                (operator.parent, operator.side) if side == PARENT else (operator.children[side], PARENT)
            )
            if other is not None:
                self._post(node, Notice(spec.query, spec.key(other), role, address, epoch))
        if operator.stream and ties.epoch:
            redirect = Redirect(spec.query, operator.stream, spec.port(operator.id), address)
            self._post(self._sources[operator.stream], redirect)
        self.when_owned(hosted)
        self._release(key)

    def _lend(self, hosted: HostedOperator, assignment: Assignment, spec: QuerySpec) -> None:
        """To another query, whose own operators may still move."""
        operator, address = assignment.operator, Address(0, self._node.id)
        key = spec.key(operator.id)
        self._lent[key] = hosted.outputs, spec.output(operator)
        if operator.parent is not None and _is_single(assignment):
            self._post(
                assignment.parent_hosts[0],
                Notice(spec.query, spec.key(operator.parent), operator.side, address),
            )
        self.tell_coordinator(spec, Status(spec.query, key, address, 0, borrowed=True))

    def _release(self, key: Key) -> None:
        for message in self._early.pop(key, ()):
            self._messenger.handle(message, self._node.id)

    def admit(self, delivery: Delivery, port: Port, element: StreamElement) -> StreamElement | None:
        """The element for this node to take, if any. What is for an operator that has left follows it."""
        key = port[:3]
        if key not in self._ties and (delivery.epoch or key in self._left_for) and key not in self._host.gone:
            forwarded = self._send_on(key, delivery._replace(taps=(Tap(port, 0),), element=element))
            if not (forwarded and key in self._host.operators):  # else its old instance still runs here
                return None
        if delivery.maker is not None and element.event:
            self.upstream.note(key, element.event, delivery.maker)
        if delivery.lane is None:
            return element
        lanes = self._lanes[key][port.side]
        if element.event and not lanes.seen.is_new(element):
            element = self._host.pending.emptied(key, element, DiscardCause.DOUBLED)
        return lanes.merged(delivery.lane, element)

    def _send_on(self, key: Key, message: Delivery | Notice) -> bool:
        """False if it waits here, as its operator is on the way."""
        address = self._left_for.get(key)
        if address and address.epoch > message.epoch:
            self._post(address.node, message._replace(epoch=address.epoch))
            return True
        self._early[key].append(message)
        return False

    def _hear_notice(self, notice: Notice, origin: int) -> None:
        key, hosted = notice.key, self._host.operators.get(notice.key)
        if key in self._lent:
            if notice.side == PARENT:
                self._redirect(*self._lent[key], notice.address)
        elif hosted and self.owns(hosted):
            addresses = self._ties[key].addresses
            if notice.side not in addresses or addresses[notice.side] < notice.address:
                addresses[notice.side] = notice.address
                if notice.side == PARENT:
                    hosted.outputs.redirect(hosted.spec.output(hosted.operator), notice.address.node)
        elif key not in self._host.gone:
            self._send_on(key, notice)

    def _hear_redirect(self, redirect: Redirect, origin: int) -> None:
        self._redirect(self._host.sources[redirect.stream].outputs, redirect.port, redirect.address)

    def _redirect(self, outputs: Outputs, port: Port, address: Address) -> None:
        if address.epoch > self._fed_epochs.get(port, 0):
            self._fed_epochs[port] = address.epoch
            outputs.redirect(port, address.node)

    def _obey(self, order: Order, origin: int) -> None:
        hosted = self._host.operators.get(order.key)
        if not hosted or not self.owns(hosted) or order.origin != self.status(hosted).address:
            return
        if self.may_move(hosted):
            self.move(hosted, order.destination)
        elif self._awaited:
            self.tell_coordinator(hosted.spec, Refusal(*order))

    def _relieve(self, relief: Relief, origin: int) -> None:
        if relief.key not in self._ties and self._left_for[relief.key].epoch == relief.value:
            self._retire(relief.key)

    def move(self, hosted: HostedOperator, destination: int) -> None:
        key, host, overlaps = hosted.key, self._host, self._strategy.overlaps
        status = self.status(hosted)
        host.stop_lending(hosted)
        ties, port = self._ties.pop(key), hosted.spec.output(hosted.operator)
        ties.epoch += 1
        self._left_for[key] = Address(ties.epoch, destination)
        stored = host.pending.take_all(key)
        if self._strategy.events is Events.DROPPED:
            stored = self._lose_state(hosted, stored)
        position, lanes = hosted.outputs.position(port), self._lanes[key]
        transfer = Transfer(
            hosted.assignment._replace(
                parent_hosts=(ties.addresses[PARENT].node,),
                children_at=tuple(
                    (ties.addresses[side].node,) for side in range(len(hosted.operator.children))
                ),
            ),
            hosted.spec._replace(mode=self._messenger.modes.get(key[0])),
            ties,
            hosted.state(),
            position.beside() if overlaps else position,
            stored,
            {side: each.copy() for side, each in lanes.items()},
            self._node.id,
            destination,
            self._node.clock.now,
        )
        if overlaps:
            for side, element in stored:
                host.pending.put(key, side, element)
        else:
            host.let_go(hosted)
        host.subscriptions.went(port, destination)
        self._state_transfer.send(transfer)
        self.tell_coordinator(hosted.spec, status._replace(awaits=(destination, *sorted(transfer.upstream))))

    def _retire(self, key: Key) -> None:
        """The old instance, if it still runs here."""
        if hosted := self._host.operators.get(key):
            hosted.close(DiscardCause.HANDED_OVER)
            self._host.pending.discard_all(key, DiscardCause.HANDED_OVER)
            self._host.let_go(hosted)

    def _arrive(self, transfer: Transfer, intact: bool) -> None:
        key, host, now = transfer.key, self._host, self._node.clock.now
        self._retire(key)
        self._messenger.adopt(key[0], transfer.spec.mode)
        if self._strategy.overlaps:
            self._post(transfer.origin, Relief(transfer.spec.query, key, transfer.ties.epoch))
        self._lanes[key] = defaultdict(Lanes, transfer.lanes)
        hosted = host.take_in(transfer.assignment, transfer.spec, transfer.state, transfer.position)
        if key not in host.operators:
            for _, element in transfer.stored:
                host.pending.emptied(key, element, DiscardCause.UNSUBSCRIBED)
            self._release(key)
            return
        stored = transfer.stored if intact else self._lose_state(hosted, transfer.stored)
        for side, element in stored:
            host.pending.put(key, side, element)
        transfer.ties.arrived_ns = now
        host.activator.resume(hosted)
        self.settle(hosted, transfer.ties)

    def _lose_state(self, hosted: HostedOperator, stored: Stored) -> Stored:
        cause = DiscardCause.STATE_LOST
        hosted.lose_events(cause)
        return [(side, self._host.pending.emptied(hosted.key, element, cause)) for side, element in stored]

    def lose_events(self) -> None:
        self._state_transfer.lose_events()
        self._empty_early(DiscardCause.CRASHED)

    def close(self) -> None:
        self._state_transfer.close()
        self._empty_early(DiscardCause.STILL_MIGRATING)

    def _empty_early(self, cause: DiscardCause) -> None:
        for key, messages in self._early.items():
            messages[:] = [
                each._replace(element=self._host.pending.emptied(key, each.element, cause))
                if isinstance(each, Delivery)
                else each
                for each in messages
            ]


def _is_single(assignment: Assignment) -> bool:
    return assignment.alone and len(assignment.parent_hosts) == 1


def _is_bound(hosted: HostedOperator) -> bool:
    """To its host, by many producers, by the events that wait to be pulled, or by another query."""
    return (
        hosted.assignment.gathers
        or hosted.is_gated
        or any(port != hosted.spec.output(hosted.operator) for port in hosted.outputs.ports())
    )

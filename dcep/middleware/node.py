"""A node's dispatcher: hands what arrives to the part of its middleware that it is for."""

from collections.abc import Callable
from functools import cached_property, partial

from dcep.adaptation.base import Adaptive
from dcep.cep.buffer import Parcel
from dcep.cep.events import Cause
from dcep.cep.operators import Tree
from dcep.middleware.adapting.adapter import Adapter
from dcep.middleware.adapting.mover import Mover
from dcep.middleware.adapting.watcher import Watcher
from dcep.middleware.context import Context
from dcep.middleware.devices import Software
from dcep.middleware.hosting.application import Application
from dcep.middleware.hosting.host import Host
from dcep.middleware.hosting.merging import Merger
from dcep.middleware.hosting.outlet import Outlet, Send
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import (
    APPLICATION,
    Answer,
    Call,
    Delivery,
    Envelope,
    FeedRequest,
    Instruction,
    Payload,
    Port,
    Report,
    Status,
    Subscription,
    Switch,
    Terms,
    Unsubscription,
)
from dcep.middleware.placing.calls import Caller
from dcep.middleware.placing.office import Office, needs_a_plan
from dcep.middleware.placing.placer import Placer
from dcep.middleware.placing.view import Draws
from dcep.middleware.reconfiguring.follower import Follower
from dcep.middleware.reconfiguring.reconfigurer import Reconfigurer
from dcep.middleware.transport import Transport
from dcep.placement.automatic import Automatic


class Node(Software):
    def __init__(self, id: int, context: Context) -> None:
        self._id = id
        self._context = context
        self._transport = Transport(id, context)
        self._trail = Trail(id, self._transport)
        self.host = Host(id, context, self._transport, self._trail, self._outlet)
        self._draws = Draws(id, context.seed)
        self._placer = Placer(id, context, self._transport, self._trail, self.host, self._draws)
        self._follower = Follower(id, context, self._transport, self._placer, self.host)
        self._operators, self._activator = self.host.operators, self.host.activator
        self._mergers: dict[Port, Merger] = {}
        self._applications: dict[int, Application] = {}  # by query
        self._reconfigurers: dict[int, Reconfigurer] = {}
        self._offices: dict[int, Office] = {}
        self._adapters: dict[int, Adapter] = {}
        self._mover: Mover | None = None
        if isinstance(adaptation := context.parts.adaptation, Adaptive):
            self._mover = mover = Mover(id, context, self.host, self._trail, self._post, self._deliver)
            self.host.when_installed = mover.settle
            mover.when_owned = Watcher(id, context, adaptation, mover, self._post).watch

    @cached_property
    def _caller(self) -> Caller:
        return Caller(self._id, self._context, self._transport, self._draws, self._operators)

    def prepare(self, tree: Tree, terms: Terms) -> None:
        """The application on this node is going to issue a query."""
        policy = terms.policy
        application = Application(terms, self._context, isinstance(policy, Automatic) or terms.adapts)
        self._applications[terms.query] = application
        if terms.adapts or needs_a_plan(terms, self._context):
            office = Office(tree, terms, self._context, self._caller, self._placer)
            self._offices[terms.query] = office
            if isinstance(adaptation := self._context.parts.adaptation, Adaptive):
                self._adapters[terms.query] = Adapter(
                    office, adaptation, self._context, application, self._placer, self._trail, self._post
                )
        if isinstance(policy, Automatic):
            self._reconfigurers[terms.query] = Reconfigurer(
                self._id,
                self._context,
                tree,
                terms,
                policy,
                application,
                self._follower,
                self._placer,
                self._trail,
            )

    def subscribe(self, tree: Tree, terms: Terms) -> None:
        if terms.query in self._reconfigurers:
            self._reconfigurers[terms.query].start()
        elif terms.query in self._offices:
            self._offices[terms.query].open(self._context.medium.now)
            if terms.adapts:
                self._adapters[terms.query].look()
        else:
            self._placer.subscribe(tree, terms)

    def unsubscribe(self, query: int) -> None:
        if reconfigurer := self._reconfigurers.pop(query, None):
            reconfigurer.stop()
        if query in self._offices:
            self._offices[query].closed = True
        for generation in range(len(self._applications.pop(query).floors_ns)):
            self._trail.withdraw(Port(query, APPLICATION, generation), self._id)

    def receive(self, message_id: int, envelope: Envelope) -> None:
        payload = self._transport.receive(message_id, envelope)
        if payload is not None:
            self._handle(payload, envelope.origin)

    def _post(self, node: int, payload: Payload, then: Callable[[], None] | None = None) -> None:
        """To any node, this one too. `then` follows its acknowledgement."""
        if node != self._id:
            self._transport.send(node, payload, then)
            return
        later = partial(self._context.medium.after, 0, self._context.power.when_up, node)
        later(self._handle, payload, node)
        if then:
            later(then)

    def _handle(self, payload: Payload, origin: int) -> None:
        if isinstance(payload, Delivery):
            self._deliver(payload)
        elif isinstance(payload, Call | Answer):
            self._caller.receive(payload, origin)
        elif isinstance(payload, Subscription | FeedRequest):
            if payload.terms.mode:
                self._transport.adopt(payload.query, payload.terms.mode)
            if isinstance(payload, Subscription):
                self._placer.receive(payload)
            else:
                self.host.feed(payload, origin)
        elif isinstance(payload, Unsubscription):
            self._trail.withdraw(payload.port, self._id)
        elif isinstance(payload, Switch):
            self._follower.follow(payload)
        elif isinstance(payload, Report):
            if payload.query in self._reconfigurers:
                self._reconfigurers[payload.query].hear(origin, payload.observation)
        elif isinstance(payload, Status):
            self._adapters[payload.query].hear(payload)
        elif self._mover and not isinstance(payload, Instruction):
            self._mover.receive(payload)

    def _deliver(self, delivery: Delivery) -> None:
        sent, replica = delivery.parcel, delivery.replica
        for port, first in delivery.taps:
            parcel, key = sent._replace(sequence=sent.sequence - first) if first else sent, port[:3]
            if self._mover:
                if (admitted := self._mover.admit(delivery, port, parcel)) is None:
                    continue
                parcel = admitted
            if replica is not None and port.operator != APPLICATION:
                parcel = self._merged(port, replica, parcel)
            if hosted := self._operators.get(key):
                if self._activator.idle:
                    hosted.receive(port.side, parcel)
                else:
                    self._activator.deliver(hosted, port.side, parcel)
            elif port.operator == APPLICATION and port.query in self._applications:
                if cause := self._applications[port.query].receive(port.generation, replica, parcel):
                    self.host.shelf.emptied(key, parcel, cause)
            elif port.operator == APPLICATION or key in self.host.gone:
                self.host.shelf.emptied(key, parcel, Cause.UNSUBSCRIBED)
            else:
                self.host.shelf.put(key, port.side, parcel)

    def _merged(self, port: Port, replica: int, parcel: Parcel) -> Parcel:
        if port not in self._mergers:
            self._mergers[port] = Merger(self._context.parts.dispatcher.filter())
        merger = self._mergers[port]
        if parcel.event and not merger.passes(parcel):
            parcel = self.host.shelf.emptied(port[:3], parcel, Cause.REPLICATED)
        return merger.merged(replica, parcel)

    def _outlet(self, destination: int) -> Outlet:
        local = destination == self._id
        send: Send = self._deliver if local else partial(self._transport.send, destination)
        return Outlet(self._context, self._mover.shipping.keeping(send) if self._mover else send, local)

    @property
    def takes_part(self) -> bool:
        return bool(self._operators or self.host.sources or self._applications or self._transport.busy)

    def crash(self) -> None:
        loses_events = not self._context.parts.data_store.survives_crash
        self._transport.crash(loses_events)
        self._activator.crash(loses_events)
        for source in self.host.sources.values() if loses_events else ():
            source.forget()
        if self._mover and loses_events:
            self._mover.lose_events()

    def restart(self) -> None:
        self._transport.restart()
        self._activator.restart()

    def lose_memory(self) -> None:
        self._activator.lose_memory()

    def regain_memory(self) -> None:
        self._activator.regain_memory()

    def close(self) -> None:
        self.host.close()
        if self._mover:
            self._mover.close()

"""A node's dispatcher: hands what arrives to the placer, a source, an operator or the application."""

from functools import partial

from dcep.cep.buffer import Parcel
from dcep.cep.events import Cause
from dcep.cep.operators import Tree
from dcep.middleware.application import Application
from dcep.middleware.context import Context
from dcep.middleware.hosting import Host
from dcep.middleware.merging import Merger
from dcep.middleware.messages import (
    APPLICATION,
    Delivery,
    Envelope,
    FeedRequest,
    Port,
    Report,
    Subscription,
    Switch,
    Terms,
    Unsubscription,
)
from dcep.middleware.observing import Follower
from dcep.middleware.outlet import Outlet
from dcep.middleware.placer import Placer
from dcep.middleware.reconfigurer import Reconfigurer
from dcep.middleware.trail import Trail
from dcep.middleware.transport import Transport
from dcep.placement.automatic import Automatic


class Node:
    def __init__(self, id: int, context: Context) -> None:
        self._id = id
        self._context = context
        self._transport = Transport(id, context)
        self._trail = Trail(id, self._transport)
        self.host = Host(id, context, self._transport, self._trail, self._outlet)
        self._placer = Placer(id, context, self._transport, self._trail, self.host)
        self._follower = Follower(id, context, self._transport, self._placer, self.host)
        self._operators, self._activator = self.host.operators, self.host.activator
        self._mergers: dict[Port, Merger] = {}
        self._applications: dict[int, Application] = {}  # by query
        self._reconfigurers: dict[int, Reconfigurer] = {}

    def prepare(self, tree: Tree, terms: Terms) -> None:
        """The application on this node is going to issue a query."""
        policy = terms.policy
        application = Application(terms, self._context, isinstance(policy, Automatic))
        self._applications[terms.query] = application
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
        else:
            self._placer.subscribe(tree, terms)

    def unsubscribe(self, query: int) -> None:
        if reconfigurer := self._reconfigurers.pop(query, None):
            reconfigurer.stop()
        for generation in range(len(self._applications.pop(query).floors_ns)):
            self._trail.withdraw(Port(query, APPLICATION, generation), self._id)

    def receive(self, message_id: int, envelope: Envelope) -> None:
        payload = self._transport.receive(message_id, envelope)
        if payload is None:
            return
        if isinstance(payload, Delivery):
            self._deliver(payload)
        elif isinstance(payload, Subscription | FeedRequest):
            if payload.terms.mode:
                self._transport.adopt(payload.query, payload.terms.mode)
            if isinstance(payload, Subscription):
                self._placer.receive(payload)
            else:
                self.host.feed(payload, envelope.origin)
        elif isinstance(payload, Unsubscription):
            self._trail.withdraw(payload.port, self._id)
        elif isinstance(payload, Switch):
            self._follower.follow(payload)
        elif isinstance(payload, Report) and payload.query in self._reconfigurers:
            self._reconfigurers[payload.query].hear(envelope.origin, payload.observation)

    def _deliver(self, delivery: Delivery) -> None:
        taps, sent, _, replica = delivery
        for port, first in taps:
            parcel, key = sent._replace(sequence=sent.sequence - first) if first else sent, port[:3]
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
        return Outlet(
            self._context, self._deliver if local else partial(self._transport.send, destination), local
        )

    @property
    def takes_part(self) -> bool:
        return bool(self._operators or self.host.sources or self._applications or self._transport.busy)

    def crash(self) -> None:
        loses_events = not self._context.parts.data_store.survives_crash
        self._transport.crash(loses_events)
        self._activator.crash(loses_events)
        for source in self.host.sources.values() if loses_events else ():
            source.forget()

    def restart(self) -> None:
        self._transport.restart()
        self._activator.restart()

"""A node's dispatcher: hands what arrives to the part of its middleware that it is for."""

from collections.abc import Callable
from functools import partial

from dcep.adaptation.base import Adaptive
from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause
from dcep.middleware.adapting.mover import Mover
from dcep.middleware.adapting.watcher import Watcher
from dcep.middleware.context import Context
from dcep.middleware.devices import Software
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.hosting.host import Host
from dcep.middleware.hosting.merging import Merger
from dcep.middleware.hosting.outlet import Outlet, Send
from dcep.middleware.hosting.recovery import Donation
from dcep.middleware.hosting.trail import Trail
from dcep.middleware.messages import (
    APPLICATION,
    Answer,
    Call,
    Delivery,
    FeedRequest,
    Instruction,
    Payload,
    Piece,
    Port,
    Recovering,
    Replica,
    Report,
    Status,
    Subscription,
    Switch,
    Unsubscription,
)
from dcep.middleware.placing.calls import Caller
from dcep.middleware.placing.placer import Placer
from dcep.middleware.placing.view import Draws
from dcep.middleware.reconfiguring.follower import Follower
from dcep.middleware.sink import Sink
from dcep.transport.base import Segment


class Node(Software):
    def __init__(self, id: int, context: Context) -> None:
        self._id = id
        self._context = context
        self._endpoint = Endpoint(id, context, self._handle)
        self._trail = Trail(id, self._endpoint)
        self.host = Host(id, context, self._endpoint, self._trail, self._outlet)
        draws = Draws(id, context.seed)
        self._placer = Placer(id, context, self._endpoint, self._trail, self.host, draws)
        self._follower = Follower(id, context, self._endpoint, self._placer, self.host)
        self._caller = Caller(id, context, self._endpoint, draws, self.host.operators)
        self.sink = Sink(id, context, self._caller, self._placer, self._follower, self._trail, self._post)
        self._applications = self.sink.applications
        self._operators, self._activator = self.host.operators, self.host.activator
        self._mergers: dict[Port, Merger] = {}
        self._mover: Mover | None = None
        if isinstance(adaptation := context.parts.adaptation, Adaptive):
            self._mover = mover = Mover(id, context, self.host, self._trail, self._post, self._deliver)
            self.host.when_installed = mover.settle
            mover.when_owned = Watcher(id, context, adaptation, mover, self._post).watch

    def receive(self, segment: Segment) -> None:
        self._endpoint.receive(segment)

    def _post(self, node: int, payload: Payload, then: Callable[[], None] | None = None) -> None:
        """To any node, this one too. `then` follows its acknowledgement."""
        if node != self._id:
            self._endpoint.send(node, payload, then)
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
                self._endpoint.adopt(payload.query, payload.terms.mode)
            if isinstance(payload, Subscription):
                self._placer.receive(payload)
            else:
                self.host.feed(payload, origin)
        elif isinstance(payload, Unsubscription):
            self._trail.withdraw(payload.port, self._id)
        elif isinstance(payload, Switch):
            self._follower.follow(payload)
        elif isinstance(payload, Report | Status):
            self.sink.hear(payload, origin)
        elif isinstance(payload, Recovering) or (
            isinstance(payload, Piece) and isinstance(payload.transfer, Donation)
        ):
            self.host.recovery.receive(payload, origin)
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
                self.host.shelf.emptied(key, parcel, DiscardCause.UNSUBSCRIBED)
            else:
                self.host.shelf.put(key, port.side, parcel)

    def _merged(self, port: Port, replica: Replica, parcel: Parcel) -> Parcel:
        if port not in self._mergers:
            self._mergers[port] = Merger(self._context.parts.dispatcher.filter())
        merger = self._mergers[port]
        if parcel.event and not merger.passes(parcel):
            parcel = self.host.shelf.emptied(port[:3], parcel, DiscardCause.REPLICATED)
        return merger.merged(replica, parcel)

    def _outlet(self, destination: int) -> Outlet:
        local = destination == self._id
        send: Send = self._deliver if local else partial(self._endpoint.send, destination)
        return Outlet(self._context, self._mover.upstream.keeping(send) if self._mover else send, local)

    @property
    def takes_part(self) -> bool:
        return bool(self._operators or self.host.sources or self._applications or self._endpoint.busy)

    def crash(self) -> None:
        loses_events = not self._context.parts.data_store.survives_crash
        self._endpoint.crash(loses_events)
        if loses_events:
            self.host.recovery.crash(self.host.shelf.waiting_for())
        self._activator.crash(loses_events)
        for source in self.host.sources.values() if loses_events else ():
            source.forget()
        if self._mover and loses_events:
            self._mover.lose_events()

    def restart(self) -> None:
        self._endpoint.restart()
        self._activator.restart()
        self.host.recovery.begin()

    def lose_memory(self) -> None:
        self._activator.lose_memory()

    def regain_memory(self) -> None:
        self._activator.regain_memory()

    def close(self) -> None:
        self._endpoint.close()
        self.host.close()
        if self._mover:
            self._mover.close()

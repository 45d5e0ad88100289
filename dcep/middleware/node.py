"""A node's dispatcher: hands what arrives to the placer, a source, an operator or the application."""

from collections import defaultdict

from dcep.cep.buffer import Parcel
from dcep.cep.events import Cause
from dcep.middleware.context import Context
from dcep.middleware.hosted import HostedOperator
from dcep.middleware.messages import Delivery, Envelope, FeedRequest, Port, Subscription, feed_requests
from dcep.middleware.outlet import Outlet
from dcep.middleware.placer import Assignment, Placer
from dcep.middleware.records import Discard, Feed
from dcep.middleware.source import Source
from dcep.middleware.transport import Transport
from dcep.units import nanoseconds


class Node:
    def __init__(self, id: int, context: Context) -> None:
        self._id = id
        self._context = context
        self._transport = Transport(id, context)
        self._operators: dict[int, HostedOperator] = {}
        # The data store: parcels that came before their operator did, with their sides.
        self._unclaimed: defaultdict[int, list[tuple[int, Parcel]]] = defaultdict(list)
        self.sources = {stream: Source(id, context) for stream, node in context.sources.items() if node == id}
        self.placer = Placer(id, context, self._transport, self.install)

    def receive(self, message_id: int, envelope: Envelope) -> None:
        payload = self._transport.receive(message_id, envelope)
        if isinstance(payload, Delivery):
            self._deliver(*payload)
        elif isinstance(payload, Subscription):
            self.placer.receive(payload)
        elif isinstance(payload, FeedRequest):
            self.feed(payload, envelope.origin)

    def install(self, assignments: list[Assignment], request_readings: bool) -> None:
        for operator, parent_host in reversed(assignments):  # parents first, ready for their children
            ports = () if operator.parent is None else (Port(operator.parent, operator.side),)
            hosted = HostedOperator(operator, self._id, self._outlet(parent_host, ports), self._context)
            self._operators[operator.id] = hosted
            for side, parcel in self._unclaimed.pop(operator.id, ()):
                hosted.receive(side, parcel)
        if not request_readings:
            return
        for request in feed_requests(operator for operator, _ in assignments):
            if request.stream in self.sources:
                self.feed(request, self._id)
            else:
                self._transport.send(self._context.sources[request.stream], request)

    def feed(self, request: FeedRequest, consumer: int) -> None:
        """Starts sending a local source's readings to leaves on `consumer`."""
        for port in request.ports:
            self._context.log.record(Feed(self._context.medium.now, port.operator, self._id))
        self.sources[request.stream].attach(self._outlet(consumer, request.ports))

    def close(self) -> None:
        """Accounts for the events that are still here when the run ends."""
        for id in sorted(self._operators):
            self._operators[id].close()
        now = self._context.medium.now
        for id, parcels in sorted(self._unclaimed.items()):
            for _, parcel in parcels:
                if parcel.event:
                    self._context.log.record(
                        Discard(now, self._id, id, parcel.event.id, Cause.STILL_UNCLAIMED)
                    )

    def _outlet(self, destination: int, ports: tuple[Port, ...]) -> Outlet:
        context, local = self._context, destination == self._id

        def send(parcel: Parcel) -> None:
            if local:
                self._deliver(ports, parcel)
            else:
                self._transport.send(destination, Delivery(ports, parcel))

        if not ports or not context.buffer_ns:  # neither the application nor a buffer of 0 waits
            return Outlet(context, send, interval_ns=None)
        return Outlet(context, send, 0 if local else nanoseconds(context.settings.marker_interval_s))

    def _deliver(self, ports: tuple[Port, ...], parcel: Parcel) -> None:
        if not ports and parcel.event:
            self._context.log.notify(self._context.medium.now, parcel.event)
        for operator, side in ports:
            if operator in self._operators:
                self._operators[operator].receive(side, parcel)
            else:
                self._unclaimed[operator].append((side, parcel))

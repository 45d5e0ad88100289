"""A node that takes part in mobile queries, as any of consumer, broker and sensor."""

from collections.abc import Callable, Sequence
from functools import cached_property

from dcep.cep.buffer import Parcel
from dcep.cep.events import Event, Reading
from dcep.cep.needs import X, Y
from dcep.middleware.context import Context
from dcep.middleware.devices import Software
from dcep.middleware.endpoint import Endpoint
from dcep.middleware.hosting.outlet import Outlet, Outlets
from dcep.middleware.hosting.source import Source
from dcep.middleware.messages import NO_QUERY, Delivery, Instruction, Key, Kind, Payload, Port
from dcep.mobile.broker import Broker
from dcep.mobile.configurator import Configurator
from dcep.mobile.messages import Ask, Body, Deployment, Install, Leave, Remove, Start, Stop, terms_of
from dcep.mobile.records import Log
from dcep.mobile.store import Store
from dcep.transport.base import Segment
from dcep.units import NEVER, nanoseconds

RANGE_BYTES = 32  # a centre and two times


class Node(Software):
    def __init__(self, id: int, context: Context, deployment: Deployment, log: Log) -> None:
        self.id = id
        self.context = context
        self.deployment = deployment
        self.ports: dict[Key, Callable[[int, Parcel], None]] = {}
        self.broker = Broker(self)
        self._log = log
        self._endpoint = Endpoint(id, context, self._handle)
        self._stores: dict[tuple[int, str], Store] = {}  # by sensor and stream

    @cached_property
    def _configurator(self) -> Configurator:
        return Configurator(self, self._log)

    def keep(self, sensor: int, stream: str, port: Port) -> None:
        """The readings that will come to that port."""
        settings = self.deployment.settings
        keep_ns = 0 if settings.history == "none" else nanoseconds(settings.history_s)
        self._stores[sensor, stream] = store = Store(self.context.medium, keep_ns, sensor == self.id)
        self.ports[port[:3]] = store.receive

    def read(self, readings: Sequence[Reading], home: int, port: Port, start_ns: int, end_ns: int) -> None:
        source = Source(self.id, Outlets(self.outlet), self.context)
        source.outlets.attach(home, [port], terms_of(NO_QUERY, from_ns=start_ns))
        self.context.medium.env.process(source.run(readings, start_ns, end_ns))

    def outlet(self, node: int, urgent_ns: int = NEVER, ended: Callable[[], object] | None = None) -> Outlet:
        def send(delivery: Delivery) -> None:
            if node == self.id:
                self._deliver(delivery)
            else:
                self._endpoint.send(node, delivery)
            if ended and delivery.parcel.progress_ns == NEVER:
                ended()

        return Outlet(self.context, send, node == self.id, urgent_ns)

    def post(self, node: int, query: int, body: Body) -> None:
        if node == self.id:
            self.context.medium.after(0, self._follow, body)
            return
        opens = isinstance(body, Ask | Install | Start)
        size = self.context.settings.subscription_bytes + RANGE_BYTES * opens
        self._endpoint.send(
            node, Instruction(query, Kind.SUBSCRIPTION if opens else Kind.UNSUBSCRIPTION, size, body)
        )

    def receive(self, segment: Segment) -> None:
        self._endpoint.receive(segment)

    def close(self) -> None:
        self._endpoint.close()
        self.broker.close()

    def _handle(self, payload: Payload, origin: int) -> None:
        if isinstance(payload, Delivery):
            self._deliver(payload)
        elif isinstance(payload, Instruction):
            self._follow(payload.body)

    def _deliver(self, delivery: Delivery) -> None:
        ((port, _),) = delivery.taps
        if delivery.parcel.numbered or port[:3] in self.ports:  # a marker may come after the closing one
            self.ports[port[:3]](port.side, delivery.parcel)

    def _follow(self, body: Body) -> None:
        match body:
            case Ask():
                self._configurator.open(body)
            case Leave():
                self._configurator.leave(body)
            case Install():
                self.broker.install(body)
            case Remove():
                self.broker.remove(body)
            case Start(ask, sensor, port):
                outlet = self.outlet(self.deployment.hosts[port.operator], ask.switch_ns - 1)
                store, medium = self._store(sensor, port), self.context.medium
                store.start(port, ask.terms, outlet, self._inside(ask))
                if ask.switch_ns > medium.now:
                    medium.meanwhile(ask.switch_ns - medium.now, store.report, port)
            case Stop(sensor, port, end_ns):
                self._store(sensor, port).stop(port, end_ns)

    def _store(self, sensor: int, port: Port) -> Store:
        return self._stores[sensor, str(self.deployment.tree[port.operator].stream)]

    def _inside(self, ask: Ask) -> Callable[[Event], bool]:
        contains, (x, y) = self.deployment.settings.circle.contains, ask.centre

        def inside(event: Event) -> bool:
            assert event.reading
            at = event.reading.attributes
            return bool(contains(float(at[X]) - x, float(at[Y]) - y))

        return inside

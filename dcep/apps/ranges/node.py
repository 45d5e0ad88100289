"""Range queries on one node, which may be any of consumer, coordinator, broker and sensor."""

from collections.abc import Callable, Sequence

from dcep.apps.ranges.broker import Broker
from dcep.apps.ranges.consumer import Consumer, Range
from dcep.apps.ranges.coordinator import Coordinator
from dcep.apps.ranges.messages import Start, Stop, spec_of
from dcep.apps.ranges.station import Service, Station
from dcep.apps.ranges.store import Store
from dcep.apps.runtime.channels import Outputs
from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import Port
from dcep.apps.runtime.protocols import Caller
from dcep.apps.runtime.sources import Source
from dcep.cep.events import Event
from dcep.core.readings import Reading, X, Y
from dcep.core.records import NO_QUERY
from dcep.net.location import Locator
from dcep.net.node import Node
from dcep.net.sockets import Socket
from dcep.net.stack import Application


class RangeNode(Application):
    def __init__(self, node: Node, socket: Socket, deployment: Deployment, service: Service) -> None:
        self._station = station = Station(node, socket, deployment, service)
        self.receive = station.messenger.endpoint.receive  # type: ignore[assignment]
        self._node, self._service = node, service
        self._broker = Broker(station)
        Coordinator(station, Caller(station.messenger, self._broker.running))
        self._consumers: list[Consumer] = []
        self._stores: dict[tuple[int, str], Store] = {}  # by sensor and stream
        station.messenger.on(Start, self._start)
        station.messenger.on(Stop, self._stop)

    def consume(self, query: int, locator: Locator, switched: Callable[[Range], None]) -> Consumer:
        self._consumers.append(Consumer(self._station, query, locator, switched))
        return self._consumers[-1]

    def keep(self, sensor: int, stream: str, port: Port) -> None:
        """The readings that will come to that port."""
        settings = self._service.settings
        keep_s = 0 if settings.history == "none" else settings.history_s
        self._stores[sensor, stream] = self._station.store(port[:3], keep_s, sensor == self._node.id)

    def read(self, readings: Sequence[Reading], home: int, port: Port, start_ns: int, end_ns: int) -> None:
        source = Source(self._node, Outputs(self._station.channel), self._station.deployment)
        source.outputs.attach(home, [port], spec_of(NO_QUERY, from_ns=start_ns))
        self._node.clock.process(source.run(readings, start_ns, end_ns))

    def _start(self, start: Start, origin: int) -> None:
        (_, ask, sensor, port), clock = start, self._node.clock
        contains, (x, y) = self._service.settings.circle.contains, ask.centre

        def inside(event: Event) -> bool:
            assert event.reading
            at = event.reading.attributes
            return bool(contains(float(at[X]) - x, float(at[Y]) - y))

        store = self._store(sensor, port)
        store.start(port, ask.spec, self._station.channel(origin, ask.switch_ns - 1), inside)
        if ask.switch_ns > clock.now:
            clock.daemon(ask.switch_ns - clock.now, self._node.when_up, store.report, port)

    def _stop(self, stop: Stop, origin: int) -> None:
        self._store(stop.sensor, stop.port).stop(stop.port, stop.end_ns)

    def _store(self, sensor: int, port: Port) -> Store:
        return self._stores[sensor, str(self._service.tree[port.operator].stream)]

    @property
    def has_work(self) -> bool:
        busy = any(self._station.messenger.transport.unsettled())
        return bool(busy or self._station.stores or self._consumers or self._broker.running)

    def crash(self) -> None:
        loses_events = not self._station.deployment.parts.data_store.survives_crash
        self._station.messenger.crash(loses_events)
        self._broker.crash(loses_events)
        if loses_events:
            for store in self._station.stores:
                store.lose_events()
            for consumer in self._consumers:
                consumer.lose_events()

    def restart(self) -> None:
        self._station.messenger.transport.restart()
        self._broker.restart()
        for consumer in self._consumers:
            consumer.deliver()

    def close(self) -> None:
        self._station.messenger.transport.close()
        self._broker.close()

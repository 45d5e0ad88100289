"""A broker's operators. Each range has its own, which go with their state when their inputs have closed."""

from dataclasses import replace
from functools import partial

from dcep.apps.ranges.messages import RESULTS, Ask, Install, Remove, Start, Stop
from dcep.apps.ranges.station import Station
from dcep.apps.runtime.channels import Outputs
from dcep.apps.runtime.messages import Assignment, Key
from dcep.apps.runtime.operators import HostedOperator
from dcep.cep.buffer import StreamElement
from dcep.cep.events import DiscardCause
from dcep.cep.operators import Input
from dcep.core.units import NEVER


class Broker:
    def __init__(self, station: Station) -> None:
        self.running: dict[Key, tuple[HostedOperator, Ask, list[int]]] = {}  # with a leaf's sensors
        self._station = station
        self._overtaken: dict[Key, Remove] = {}
        station.messenger.on(Install, self._install)
        station.messenger.on(Remove, self._remove)

    def _install(self, order: Install, origin: int) -> None:
        """Parents come first, so that nothing arrives for an operator that is not there yet."""
        station, (query, ask, id) = self._station, order
        node, service, spec, hosts = station.node, station.service, ask.spec, station.service.hosts(ask)
        operator, key = service.tree[id], spec.key(id)
        sensors = service.sensors_for(ask.centre) if operator.stream else []
        if sensors:
            operator = replace(operator, inputs=(Input(),) * len(sensors))
        ended = partial(node.clock.after, 0, self._retire, key)
        outputs = Outputs(partial(station.channel, urgent_ns=ask.switch_ns - 1, ended=ended))
        outputs.attach(
            origin, [spec.port(RESULTS) if operator.parent is None else spec.output(operator)], spec
        )
        hosted = HostedOperator(
            Assignment(operator, ()), spec, node, outputs, lambda port: 1.0, station.deployment
        )
        self.running[key], station.ports[key] = (hosted, ask, sensors), hosted.receive
        node.log.row("hosts", *hosted.whereabouts())
        for child in operator.children:
            station.post(hosts[child], Install(query, ask, child))
        for side, sensor in enumerate(sensors):
            home = service.home(sensor, str(operator.stream))
            station.post(home, Start(query, ask, sensor, spec.port(id, side)))
        if operator.stream and not sensors:
            hosted.receive(0, StreamElement(0, None, NEVER))
        if key in self._overtaken:
            self._remove(self._overtaken.pop(key), origin)

    def _remove(self, order: Remove, origin: int) -> None:
        station, (query, port, end_ns, _) = self._station, order
        if port[:3] not in self.running:
            self._overtaken[port[:3]] = order
            return
        hosted, ask, sensors = self.running[port[:3]]
        for child in hosted.operator.children:
            station.post(station.service.hosts(ask)[child], Remove(query, ask.spec.port(child), end_ns))
        for side, sensor in enumerate(sensors):
            home = station.service.home(sensor, str(hosted.operator.stream))
            station.post(home, Stop(query, port._replace(side=side), end_ns, sensor))

    def _retire(self, key: Key) -> None:
        hosted, *_ = self.running.pop(key)
        del self._station.ports[key]
        hosted.close(DiscardCause.UNSUBSCRIBED)
        self._station.node.log.row("removals", *hosted.whereabouts())

    def crash(self, loses_events: bool) -> None:
        for hosted, *_ in self.running.values():
            hosted.lose_events() if loses_events else hosted.pause()

    def restart(self) -> None:
        for hosted, *_ in list(self.running.values()):  # parents first, as they were installed
            hosted.resume()

    def close(self) -> None:
        for hosted, *_ in self.running.values():
            hosted.close()

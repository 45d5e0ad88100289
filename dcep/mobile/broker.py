"""A broker's operators. Each range has its own, which go with their state when their inputs have closed."""

from dataclasses import replace
from functools import partial

from dcep.cep.buffer import Parcel
from dcep.cep.events import DiscardCause
from dcep.cep.operators import Input
from dcep.middleware.hosting.cpu import Cpu
from dcep.middleware.hosting.hosted_operator import HostedOperator
from dcep.middleware.hosting.outlet import Outlets
from dcep.middleware.messages import Assignment, Key
from dcep.middleware.records import Hosting, Removal
from dcep.mobile.messages import RESULTS, Install, Remove, Start, Station, Stop
from dcep.traces.movement import Point
from dcep.units import NEVER


class Broker:
    def __init__(self, station: Station) -> None:
        self._station = station
        self._cpu = Cpu(station.id, station.context)
        self._running: dict[Key, tuple[HostedOperator, list[int]]] = {}  # with a leaf's sensors
        self._overtaken: dict[Key, Remove] = {}

    def install(self, order: Install) -> None:
        """Parents come first, so that nothing arrives for an operator that is not there yet."""
        station, (ask, id) = self._station, order
        context, (_, tree, hosts, _), terms = station.context, station.deployment, ask.terms
        operator, key = tree[id], terms.key(id)
        sensors = self._sensors_for(ask.centre) if operator.stream else []
        if sensors:
            operator = replace(operator, inputs=(Input(),) * len(sensors))
        ended = partial(context.medium.after, 0, self._retire, key)
        outlets = Outlets(partial(station.outlet, urgent_ns=ask.switch_ns - 1, ended=ended))
        if operator.parent is None:
            outlets.attach(station.id, [terms.port(RESULTS)], terms)
        else:
            outlets.attach(hosts[operator.parent], [terms.port(operator.parent, operator.side)], terms)
        hosted = HostedOperator(
            Assignment(operator, ()), terms, station.id, outlets, self._cpu, lambda port: 1.0, context
        )
        self._running[key], station.ports[key] = (hosted, sensors), hosted.receive
        context.log.record(Hosting(*hosted.whereabouts()))

        for child in operator.children:
            station.post(hosts[child], terms.query, Install(ask, child))
        if operator.stream:
            for side, sensor in enumerate(sensors):
                home = station.deployment.home(sensor, operator.stream)
                station.post(home, terms.query, Start(ask, sensor, terms.port(id, side)))
            if not sensors:
                hosted.receive(0, Parcel(0, None, NEVER))
        if key in self._overtaken:
            self.remove(self._overtaken.pop(key))

    def _sensors_for(self, centre: Point) -> list[int]:
        """Nobody knows where one that moves has been, so it is asked too."""
        settings, _, _, sensors = self._station.deployment
        inside = settings.circle.contains
        return [
            node for node, at in sensors.items() if at is None or inside(at[0] - centre[0], at[1] - centre[1])
        ]

    def remove(self, order: Remove) -> None:
        station, (terms, id, end_ns) = self._station, order
        if terms.key(id) not in self._running:
            self._overtaken[terms.key(id)] = order
            return
        hosted, sensors = self._running[terms.key(id)]
        for child in hosted.operator.children:
            station.post(station.deployment.hosts[child], terms.query, Remove(terms, child, end_ns))
        for side, sensor in enumerate(sensors):
            home = station.deployment.home(sensor, str(hosted.operator.stream))
            station.post(home, terms.query, Stop(sensor, terms.port(id, side), end_ns))

    def _retire(self, key: Key) -> None:
        hosted, _ = self._running.pop(key)
        del self._station.ports[key]
        hosted.close(DiscardCause.UNSUBSCRIBED)
        self._station.context.log.record(Removal(*hosted.whereabouts()))

    def close(self) -> None:
        for hosted, _ in self._running.values():
            hosted.close()

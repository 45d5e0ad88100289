"""The nodes of a network as hardware: they share a medium, use energy, and suffer faults."""

from collections.abc import Callable, Sequence

from dcep.middleware.medium import Medium
from dcep.middleware.power import Power
from dcep.middleware.records import Fault, Log
from dcep.middleware.settings import ResourceSettings
from dcep.network.base import Network
from dcep.transport.base import Segment


class Software:
    """What a device tells the program that runs on it. This one ignores it all."""

    @property
    def takes_part(self) -> bool:
        """In a query. Only then can it have work left for when a fault is over."""
        return False

    def receive(self, segment: Segment) -> None: ...

    def crash(self) -> None: ...

    def restart(self) -> None: ...

    def lose_memory(self) -> None:
        """Something else takes all of it."""

    def regain_memory(self) -> None: ...


class Devices:
    def __init__(
        self,
        network: Network,
        log: Log,
        resources: ResourceSettings,
        labels: Sequence[str],
        software: Callable[[int], Software] = lambda node: Software(),
    ) -> None:
        self.medium = Medium(network, log, self._receive)
        self.power = Power(self.medium, resources, labels)
        self._log = log
        self._has_batteries = resources.has_batteries
        self._labels = labels
        self._software = software

    def _receive(self, segment: Segment) -> None:
        self._software(segment.destination).receive(segment)

    def suffer(self, fault: Fault) -> None:
        self.medium.meanwhile(fault.time_ns, self._begin, fault)

    def _begin(self, fault: Fault) -> None:
        self._log.record(fault)
        if fault.kind == "outage":  # it has been cut out of the network's links
            return
        software = self._software(fault.node)
        if fault.kind == "scarcity":
            software.lose_memory()
        elif self.power.fail(fault.node):
            software.crash()
        if fault.end_ns is not None:
            wait = self.medium.after if software.takes_part else self.medium.meanwhile
            wait(fault.end_ns - fault.time_ns, self._end, fault)

    def _end(self, fault: Fault) -> None:
        if fault.kind == "scarcity":
            self._software(fault.node).regain_memory()
        elif self.power.recover(fault.node):
            self._software(fault.node).restart()

    def _run_flat(self, node: int) -> None:
        self._begin(Fault(self.medium.now, None, "flat", node, None))

    def run(self, horizon_ns: int) -> int:
        """Gives the time at which the run ended. Batteries keep it going, so that lifetimes compare."""
        if self._has_batteries:
            self.medium.after(horizon_ns, lambda: None)
            for node in range(len(self._labels)):
                self.power.watch(node, self._run_flat)
        self.medium.end_by(horizon_ns)
        return self.medium.run()

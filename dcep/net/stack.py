"""All nodes of a run: applications are installed on them, and faults befall them."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from dcep.core.records import Log
from dcep.core.units import SECOND
from dcep.net.location import Locator
from dcep.net.network import Network
from dcep.net.node import Node, ResourceSettings
from dcep.net.scheduler import Scheduler
from dcep.net.sockets import Socket, Sockets
from dcep.scenario.faults import Fault

FINEST_CHECK_NS = SECOND // 100  # of a battery


class Application:
    """On one node, which tells it of all this."""

    @property
    def has_work(self) -> bool:
        """If so, the run waits for the end of a fault."""
        return False

    def receive(self, content: Any) -> None:
        """A `Segment`, or what was broadcast."""

    def crash(self) -> None: ...

    def restart(self) -> None: ...

    def lose_memory(self) -> None:
        """Something else takes all of it."""

    def regain_memory(self) -> None: ...


A = TypeVar("A", bound=Application)


class Installed(dict[int, A]):
    """An application on its port, by node. It starts when it is first needed: most nodes only ever relay."""

    def __init__(self, stack: "Stack", start: Callable[[Node, Socket], A]) -> None:
        self._stack, self._start = stack, start

    def __missing__(self, id: int) -> A:
        self[id] = self._start(self._stack.nodes[id], Socket(id, self, self._stack.sockets))
        return self[id]


class Stack:
    def __init__(
        self,
        network: Network,
        log: Log,
        labels: Sequence[str],
        seed: int,
        resources: ResourceSettings,
        locator: Callable[[int], Locator] | None = None,
    ) -> None:
        self.clock = Scheduler()
        self.sockets = Sockets(network, self.clock, log)
        self.nodes = [
            Node(id, label, seed, self.clock, self.sockets, log, resources, locator)
            for id, label in enumerate(labels)
        ]
        self._resources = resources
        self._ports: list[Installed[Any]] = []

    def install(self, start: Callable[[Node, Socket], A]) -> Installed[A]:
        self._ports.append(Installed(self, start))
        return self._ports[-1]

    def suffer(self, fault: Fault) -> None:
        self.clock.daemon(fault.time_ns, self._begin, fault)

    def _begin(self, fault: Fault) -> None:
        node = self.nodes[fault.node]
        node.log.row("faults", *fault)
        if fault.kind == "outage":  # it has been cut out of the network's links
            return
        applications = [port[node.id] for port in self._ports]
        if fault.kind == "scarcity" or node.fail():
            for each in applications:
                each.lose_memory() if fault.kind == "scarcity" else each.crash()
        if fault.end_ns is not None:
            wait = self.clock.after if any(each.has_work for each in applications) else self.clock.daemon
            wait(fault.end_ns - fault.time_ns, self._end, fault, applications)

    def _end(self, fault: Fault, applications: list[Application]) -> None:
        if fault.kind == "scarcity" or self.nodes[fault.node].recover():
            for each in applications:
                each.regain_memory() if fault.kind == "scarcity" else each.restart()

    def _watch_battery(self, node: Node) -> None:
        """Looks again at the soonest that it could be empty."""
        if node.battery_j is None or not self._resources.most_w:
            return
        left_nj = node.battery_j * 1e9 * node.battery_share()
        if left_nj <= 0:
            self._begin(Fault(self.clock.now, None, "flat", node.id, None))
        else:
            wait_ns = max(FINEST_CHECK_NS, int(left_nj / self._resources.most_w))
            self.clock.daemon(wait_ns, self._watch_battery, node)

    def run(self, horizon_ns: int) -> None:
        """Batteries keep it going to the horizon, so that lifetimes compare."""
        if self._resources.has_batteries:
            self.clock.after(horizon_ns, lambda: None)
            for node in self.nodes:
                self._watch_battery(node)
        self.clock.end_by(horizon_ns)
        self.sockets.run()

"""Times the service's own work on this machine. No result depends on it."""

from statistics import median
from time import perf_counter_ns
from typing import Any

from dcep.proximity.messages import Copy, Flood
from dcep.proximity.service import Services
from dcep.simulation.proximity.script import Raising


class Plain(Services):
    def raise_event(self, event: Raising) -> None:
        self[event.node].raise_event(event.type, event.content, event.expiry_s)

    def timings(self) -> dict[str, float]:
        return {}


class Timed(Plain):
    """The simulated radio is left out, as its cost grows with those who hear."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._radio_ns = 0
        self._raising_ns: list[int] = []
        self._delivering_ns: list[int] = []

    def broadcast(self, sender: int, flood: Flood) -> None:
        started_ns = perf_counter_ns()
        super().broadcast(sender, flood)
        self._radio_ns += perf_counter_ns() - started_ns

    def raise_event(self, event: Raising) -> None:
        self._radio_ns, started_ns = 0, perf_counter_ns()
        super().raise_event(event)
        self._raising_ns.append(perf_counter_ns() - started_ns - self._radio_ns)

    def hear(self, nodes: list[int], flood: Flood) -> None:
        for service in (self[node] for node in nodes if flood.key not in self[node].flooder.seen):
            started_ns = perf_counter_ns()
            service.hear(flood)
            if isinstance(flood.body, Copy):
                self._delivering_ns.append(perf_counter_ns() - started_ns)

    def timings(self) -> dict[str, float]:
        taken = {"raise_us": self._raising_ns, "deliver_us": self._delivering_ns}
        return {name: median(times_ns) / 1000 for name, times_ns in taken.items() if times_ns}

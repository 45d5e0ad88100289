"""Which nodes are up, and the energy that each has used."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from dcep.middleware.medium import Medium
from dcep.middleware.records import Energy
from dcep.middleware.settings import ResourceSettings
from dcep.units import SECOND

FINEST_CHECK_NS = SECOND // 100


class Power:
    def __init__(self, medium: Medium, settings: ResourceSettings, labels: Sequence[str]) -> None:
        self.down: set[int] = set()
        self.processing_ns: Counter[int] = Counter()
        self._medium = medium
        self._settings = settings
        self._labels = labels
        self._reasons: Counter[int] = Counter()  # for being down: crashes may overlap
        self._down_ns: Counter[int] = Counter()  # less the time now, while it is down
        self._deferred: defaultdict[int, list[tuple[Callable[..., None], tuple[Any, ...]]]] = defaultdict(
            list
        )

    def fail(self, node: int) -> bool:
        """Whether it was up."""
        self._reasons[node] += 1
        if node in self.down:
            return False
        self.down.add(node)
        self._down_ns[node] -= self._medium.now
        self._medium.network.switch(node, on=False)
        return True

    def recover(self, node: int) -> bool:
        """Whether it is up again."""
        self._reasons[node] -= 1
        if self._reasons[node]:
            return False
        self.down.remove(node)
        self._down_ns[node] += self._medium.now
        self._medium.network.switch(node, on=True)
        for action, arguments in self._deferred.pop(node, ()):
            self._medium.after(0, action, *arguments)
        return True

    def when_up(self, node: int, action: Callable[..., None], *arguments: Any) -> None:
        if node in self.down:
            self._deferred[node].append((self.when_up, (node, action, *arguments)))
        else:
            action(*arguments)

    def energy(self, node: int) -> Energy:
        """So far. A watt for a nanosecond is a nanojoule."""
        settings, now, airtime = self._settings, self._medium.now, self._medium.network.airtime(node)
        up_ns = now - self._down_ns[node] - (now if node in self.down else 0)
        return Energy(
            node,
            round(airtime.sent_ns * settings.sending_w),
            round(airtime.heard_ns * settings.receiving_w),
            round(
                airtime.beacons_sent_ns * settings.sending_w + airtime.beacons_heard_ns * settings.receiving_w
            ),
            round(self.processing_ns[node] * settings.processing_w),
            round(up_ns * settings.idle_w),
        )

    def battery_nj(self, node: int) -> float | None:
        joules = self._settings.battery_of(self._labels[node])
        return None if joules is None else joules * 1e9

    def left_share(self, node: int) -> float:
        battery_nj = self.battery_nj(node)
        return 1.0 if battery_nj is None else 1 - sum(self.energy(node)[1:]) / battery_nj

    def watch(self, node: int, run_flat: Callable[[int], None]) -> None:
        """Looks again at the soonest that the battery could be empty."""
        battery_nj, most_w = self.battery_nj(node), self._settings.most_w
        if battery_nj is None or not most_w:
            return
        left_nj = battery_nj * self.left_share(node)
        if left_nj <= 0:
            run_flat(node)
        else:
            self._medium.meanwhile(max(FINEST_CHECK_NS, int(left_nj / most_w)), self.watch, node, run_flat)

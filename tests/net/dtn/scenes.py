"""Messages carried over scripted contacts."""

from itertools import count

import numpy as np

from dcep.core.parts import part_class
from dcep.core.records import Kind
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.net.network import NOBODY, Outcome, Release
from dcep.net.networks.base import NetworkModel
from tests.net.wifi.scenes import scripted

TAG = 2
DISCOVERY_S = 2.5  # the longest gap between a node's HELLOs


class Scene:
    """Contacts are (a, b) or (a, b, up_s, down_s). All times are seconds."""

    def __init__(self, contacts, kind="epidemic", seed=1, nodes=None, **options):
        rows = [(a, b, *(map(nanoseconds, span) if span else (0, NEVER))) for a, b, *span in contacts]
        self.network = part_class(NetworkModel, kind)(kind=kind, **options).build(scripted(rows, nodes), seed)
        self.dtn = self.network.dtn
        self.arrivals, self._hops, self._ids = {}, [], count()

    def run(self, until_s):
        until_ns = nanoseconds(until_s)
        while True:
            time_ns, id = self.dtn.advance(until_ns)
            if id != NOBODY:
                assert id not in self.arrivals
                self.arrivals[id] = time_ns / SECOND
            elif self.network.log_due:
                self._hops.append(self.network.take_hops())
            else:
                return self

    def carry(self, time_s, origin, destination, size=100, times=1):
        self.run(time_s)
        for _ in range(times):
            self.dtn.carry(id := next(self._ids), origin, destination, size, TAG)
        return id

    def finish(self, until_s):
        self.run(until_s).dtn.finish()
        hops = np.concatenate([*self._hops, self.network.take_hops()])
        self.summaries, self.hops = hops[hops["tag"] == Kind.SUMMARY], hops[hops["tag"] == TAG]
        self.stays = self.dtn.take_stays()
        return self

    def transfers(self):
        """Those that succeeded, as (message, sender, receiver)."""
        return self.hops[self.hops["outcome"] == Outcome.DELIVERED][
            ["message_id", "sender", "receiver"]
        ].tolist()

    def released(self, cause):
        """As (message, node)."""
        return sorted(self.stays[self.stays["cause"] == Release[cause]][["message_id", "node"]].tolist())

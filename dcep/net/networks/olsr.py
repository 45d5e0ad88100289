"""802.11b ad hoc radios under OLSR. The defaults are ns-3's."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from dcep.core.settings import Integer, Number
from dcep.core.units import nanoseconds
from dcep.errors import InputError
from dcep.net.networks.radio import Radio, Rate

MAX_NODE_SECONDS = 100_000_000
HOLD_INTERVALS = 3  # what a message says is believed for this many of its intervals

Interval = Annotated[Number, Field(ge=0.05, le=1000)]  # a hold time must fit OLSR's one-byte field


class Olsr(Radio, kind="olsr"):
    data_rate_mbps: Rate = 11.0
    max_attempts: Annotated[Integer, Field(ge=1, le=100)] = 7
    hop_limit: Annotated[Integer, Field(ge=1, le=255)] = 64
    hello_interval_s: Interval = 2.0
    tc_interval_s: Interval = 5.0
    link_feedback: bool = False

    @property
    def routes(self) -> bool:
        return True

    def check(self, labels: Sequence[str], duration_s: float) -> None:
        super().check(labels, duration_s)
        if len(labels) * duration_s > MAX_NODE_SECONDS:
            raise InputError(
                f"scenario.nodes: on network={self.kind}, nodes times seconds may be {MAX_NODE_SECONDS:,}"
            )

    def unicast_options(self) -> dict[str, float]:
        hello_ns, tc_ns = nanoseconds(self.hello_interval_s), nanoseconds(self.tc_interval_s)
        return {
            "data_kbps": round(1000 * self.data_rate_mbps),
            "max_attempts": self.max_attempts,
            "routing": True,
            "hop_limit": self.hop_limit,
            "hello_interval_ns": hello_ns,
            "tc_interval_ns": tc_ns,
            "neighbour_hold_ns": HOLD_INTERVALS * hello_ns,
            "topology_hold_ns": HOLD_INTERVALS * tc_ns,
            "max_jitter_ns": hello_ns // 4,
            "link_feedback": self.link_feedback,
            "discovery": self.carries,
        }

"""The config of a run of proximity events alone, and the checks of any run that has some."""

import math
from collections.abc import Iterator

from dcep.errors import InputError
from dcep.middleware.settings import ResourceSettings
from dcep.network.base import MAX_PAYLOAD_BYTES
from dcep.proximity.producer import announcement_bytes, event_bytes
from dcep.simulation.base import Config
from dcep.simulation.faults import Faults
from dcep.simulation.proximity.script import consumers_of, producers_of
from dcep.simulation.proximity.topics import Steam, Topic
from dcep.traces.mobility.base import Roles

MAX_EVENTS = 1_000_000
MAX_ANNOUNCEMENTS = 5_000_000
MAX_PAIRS = 500_000_000  # of an event and a node, which the ground truth tests
MAX_SUBSCRIPTIONS = 1_000_000


class ProximityConfig(Config):
    proximity: Steam
    faults: Faults = Faults()
    resources: ResourceSettings = ResourceSettings()

    @property
    def length_s(self) -> float:
        return self.proximity.duration_s

    def check(self, roles: Roles) -> None:
        check_proximity(self, self.proximity, roles)
        self.check_setting(roles, "proximity.duration_s")
        self.faults.check(roles, self.phases.readings_ns, self.phases.horizon_ns)
        if self.resources.memory_bytes or self.resources.memories:
            raise InputError("resources: memory is for operators, and proximity events alone have none")
        if any(fault.kind == "scarcity" for fault in self.faults.scripted):
            raise InputError(
                "faults.scripted: scarcity is of operators' memory; proximity events alone have none"
            )
        for label in self.resources.batteries:
            roles.node(label, "resources.batteries")

    def warnings(self) -> list[str]:
        found = self.scenario.warnings(self.seed, [], self.phases.drain_ns / 1e9)
        return [*found, *proximity_warnings(self, self.proximity)]


def check_proximity(config: Config, steam: Steam, roles: Roles) -> None:
    if not config.scenario.has_positions:
        raise InputError("proximity: proximities need positions, which a contact trace does not have")
    if not config.network.broadcasts:
        raise InputError(f"network: proximity events are broadcast, which {config.network.name} cannot do")
    for label in steam.discovery_ranges:
        roles.node(label, "proximity.discovery_ranges")
    events, offers, subscriptions = 0.0, 0, 0
    for key, topic in steam.topics().items():
        if topic.start_s >= steam.duration_s:
            raise InputError(f"{key}.start_s: the events last only {steam.duration_s:g} s")
        if _largest_bytes(topic) > MAX_PAYLOAD_BYTES:
            raise InputError(f"{key}.content: an event or announcement must fit {MAX_PAYLOAD_BYTES} bytes")
        producers, consumers = producers_of(topic, roles, key), consumers_of(topic, roles, key)
        events += len(producers) * steam.duration_s / topic.period_s
        offers += len(producers) * (1 + steam.idle_types * (topic is steam))
        subscriptions += len(consumers) * (1 + steam.idle_subscriptions * (topic is steam))
    counts = {
        "events": (events, MAX_EVENTS),
        "announcements": (offers * config.duration_s / steam.announce_s, MAX_ANNOUNCEMENTS),
        "subscriptions": (subscriptions, MAX_SUBSCRIPTIONS),
        "events times nodes": (events * len(roles.labels), MAX_PAIRS),
    }
    for what, (count, limit) in counts.items():
        if count > limit:
            raise InputError(f"proximity: a run may have {limit:,} {what}, not {count:,.0f}")


def _largest_bytes(topic: Topic) -> int:
    longest = {
        key: ""
        if isinstance(each, str)
        else max(map(str, each.among or [""]), key=lambda text: len(text.encode()))
        for key, each in topic.content.items()
    }
    return max(event_bytes(topic.type, longest), announcement_bytes(topic.type, topic.persistence))


def proximity_warnings(config: Config, steam: Steam, wait_s: float = math.inf) -> Iterator[str]:
    if config.scenario.subscription_s <= steam.jitter_s:
        yield "scenario.subscription_s leaves no time to discover proximities before the first event"
    for key, topic in steam.topics().items():
        if topic.period_s > min(steam.duration_s, topic.end_s or math.inf) - topic.start_s:
            yield f"{key}.period_s: no whole period fits, so no event is raised"
        if topic.shape == "circle" and (topic.width_m, topic.height_m, topic.reference) != (None,) * 3:
            yield f"{key}: width_m, height_m and reference apply only to shape=rectangle"
        if topic.order in ("causal", "total") and steam.hold_s >= min(wait_s, config.scenario.drain_s):
            yield "proximity.hold_s: ordered events are held past scenario.drain_s or workload.wait_s"
        if (
            topic.order in ("causal", "total")
            and topic.expiry_s is not None
            and topic.expiry_s < steam.hold_s
        ):
            yield f"{key}.expiry_s: events expire while they are held for their order, for proximity.hold_s"

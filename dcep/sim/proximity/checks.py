"""What can be told about proximity events without simulating them."""

import math
from collections.abc import Iterator

from dcep.apps.proximity.producer import announcement_bytes, event_bytes
from dcep.apps.proximity.topics import Topic
from dcep.errors import InputError
from dcep.net.network import MAX_PAYLOAD_BYTES
from dcep.scenario.roles import Roles
from dcep.sim.config import RunConfig
from dcep.sim.proximity.schedule import consumers_of, producers_of

MAX_EVENTS = 1_000_000
MAX_ANNOUNCEMENTS = 5_000_000
MAX_PAIRS = 500_000_000  # of an event and a node, which the ground truth tests
MAX_SUBSCRIPTIONS = 1_000_000


def check(config: RunConfig, roles: Roles) -> None:
    settings = config.proximity
    assert settings
    if not config.scenario.has_positions:
        raise InputError("proximity: proximities need positions, which a contact trace does not have")
    if not config.network.broadcasts:
        raise InputError(f"network: proximity events are broadcast, which {config.network.name} cannot do")
    roles.by_label(settings.discovery_ranges, "proximity.discovery_ranges")
    events, offers, subscriptions = 0.0, 0, 0
    for key, topic in settings.topics().items():
        if topic.start_s >= settings.duration_s:
            raise InputError(f"{key}.start_s: the events last only {settings.duration_s:g} s")
        if _largest_bytes(topic) > MAX_PAYLOAD_BYTES:
            raise InputError(f"{key}.content: an event or announcement must fit {MAX_PAYLOAD_BYTES} bytes")
        producers, consumers = producers_of(topic, roles, key), consumers_of(topic, roles, key)
        events += len(producers) * settings.duration_s / topic.period_s
        offers += len(producers) * (1 + settings.idle_types * (topic is settings))
        subscriptions += len(consumers) * (1 + settings.idle_subscriptions * (topic is settings))
    counts = {
        "events": (events, MAX_EVENTS),
        "announcements": (offers * config.duration_s / settings.announce_s, MAX_ANNOUNCEMENTS),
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


def warnings(config: RunConfig) -> Iterator[str]:
    settings, wait_s = config.proximity, getattr(config.workload, "wait_s", math.inf)
    assert settings
    if config.scenario.subscription_s <= settings.jitter_s:
        yield "scenario.subscription_s leaves no time to discover proximities before the first event"
    for key, topic in settings.topics().items():
        if topic.period_s > min(settings.duration_s, topic.end_s or math.inf) - topic.start_s:
            yield f"{key}.period_s: no whole period fits, so no event is raised"
        if topic.shape == "circle" and (topic.width_m, topic.height_m, topic.reference) != (None,) * 3:
            yield f"{key}: width_m, height_m and reference apply only to shape=rectangle"
        if topic.order in ("causal", "total") and settings.hold_s >= min(wait_s, config.scenario.drain_s):
            yield "proximity.hold_s: ordered events are held past scenario.drain_s or workload.wait_s"
        if (
            topic.order in ("causal", "total")
            and topic.expiry_s is not None
            and topic.expiry_s < settings.hold_s
        ):
            yield f"{key}.expiry_s: events expire while they are held for their order, for proximity.hold_s"

"""What the users of the service will do: the same whatever the network and the service's settings."""

from collections.abc import Sequence
from math import isnan
from operator import attrgetter
from typing import NamedTuple

from dcep.apps.proximity.events import Content, EventType
from dcep.apps.proximity.topics import ProximityEvents, Topic
from dcep.core.movement import Movement
from dcep.core.randomness import Stream
from dcep.core.shapes import Proximity
from dcep.core.units import NEVER, SECOND, nanoseconds
from dcep.errors import InputError
from dcep.net.location import Locator
from dcep.scenario.roles import Roles
from dcep.sim.config import Phases


class Announcing(NamedTuple):
    time_ns: int
    end_ns: int
    node: int
    type: EventType
    proximity: Proximity


class Subscribing(NamedTuple):
    time_ns: int
    end_ns: int
    node: int
    type: EventType
    filter: str
    stream: str | None = None  # that its events become


class Raising(NamedTuple):
    time_ns: int
    node: int
    type: EventType
    content: Content
    expiry_s: float | None


class Schedule(NamedTuple):
    """Each list is in order of time, so that an entry's index is its id in the log."""

    offers: list[Announcing]
    subscriptions: list[Subscribing]
    events: list[Raising]


def producers_of(topic: Topic, roles: Roles, key: str) -> list[int]:
    return [roles.sink] if topic.producers is None else roles.matching(topic.producers, f"{key}.producers")


def consumers_of(topic: Topic, roles: Roles, key: str) -> list[int]:
    if topic.consumers is None:
        return sorted(set(roles.having("radio")).difference(producers_of(topic, roles, key)))
    return roles.matching(topic.consumers, f"{key}.consumers")


def schedule_of(
    settings: ProximityEvents,
    roles: Roles,
    movement: Movement,
    phases: Phases,
    seed: int,
    gateways: Sequence[Subscribing],
) -> Schedule:
    offers: dict[tuple[int, str, Proximity], Announcing] = {}
    subscriptions, events = list(gateways), []
    for key, topic in settings.topics().items():
        announced_ns = phases.subscription_ns + nanoseconds(topic.start_s)
        end_ns = min(_after(phases, settings.duration_s), _after(phases, topic.end_s))
        for node in producers_of(topic, roles, key):
            locator = Locator(settings.location, movement, node, seed)
            at = None if topic.moving else topic.at or locator.at(announced_ns)
            if at and isnan(at[0]):
                raise InputError(
                    f"{key}.at: needed, as node {roles.labels[node]} is absent when it announces"
                )
            for type in topic.type, *_idle(topic, settings.idle_types * (topic is settings)):
                new = Announcing(announced_ns, end_ns, node, type, Proximity(topic.area, at))
                old = offers.get(same := (node, type.name, new.proximity), new)
                offers[same] = new._replace(
                    time_ns=min(old.time_ns, announced_ns), end_ns=max(old.end_ns, end_ns)
                )
            events += _events(topic, node, locator, _after(phases, topic.start_s), end_ns, seed, key)
        from_ns = phases.subscription_ns if topic.subscribe_s is None else _after(phases, topic.subscribe_s)
        span, types = (from_ns, _after(phases, topic.unsubscribe_s)), [topic.type]
        types += _idle(topic, settings.idle_subscriptions * (topic is settings))
        if from_ns < phases.horizon_ns:
            nodes = consumers_of(topic, roles, key)
            subscriptions += [
                Subscribing(*span, node, type, topic.filter) for node in nodes for type in types
            ]
    in_time = attrgetter("time_ns")
    return Schedule(
        sorted(offers.values(), key=in_time), sorted(subscriptions, key=in_time), sorted(events, key=in_time)
    )


def _after(phases: Phases, seconds: float | None) -> int:
    return NEVER if seconds is None else phases.readings_ns + nanoseconds(seconds)


def _idle(topic: Topic, count: int) -> list[EventType]:
    """Types that are never raised."""
    return [EventType(f"{topic.subject} (idle {number})", topic.type.parameters) for number in range(count)]


def _events(
    topic: Topic, node: int, locator: Locator, start_ns: int, end_ns: int, seed: int, key: str
) -> list[Raising]:
    """One in each whole period, at a phase that is drawn; none while the producer has no location."""
    period_ns = nanoseconds(topic.period_s)
    first_ns = start_ns + Stream(seed, f"{key} times", node).below(period_ns)
    randoms = {name: Stream(seed, f"{key} {name}", node) for name in topic.content}
    events = []
    for time_ns in range(first_ns, first_ns + (end_ns - start_ns) // period_ns * period_ns, period_ns):
        here = locator.at(time_ns)
        own = {"location": here, "time": time_ns / SECOND}
        content = {
            name: own[each] if isinstance(each, str) else each.at(randoms[name].uniform())
            for name, each in topic.content.items()
        }
        if not isnan(here[0]):
            events.append(Raising(time_ns, node, topic.type, content, topic.expiry_s))
    return events

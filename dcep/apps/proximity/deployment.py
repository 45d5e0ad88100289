"""What every node's service is deployed with."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated

from pydantic import Field

from dcep.apps.proximity.messages import Log
from dcep.core.settings import Integer, Number, Period, Seconds, Settings
from dcep.net.location import LocationSettings

Distance = Annotated[Number, Field(ge=0, le=1e9)]


class ServiceSettings(Settings):
    announce_s: Period = 1.0  # between a producer's announcements
    # without one, a proximity is forgotten
    announcement_periods: Annotated[Number, Field(ge=1, le=1e6)] = 3.0
    gossip_probability: Annotated[Number, Field(ge=0, le=1)] = 1.0  # of forwarding an event
    gossip_distance_m: Distance = 200.0  # from its producer, within which an event is always forwarded
    jitter_s: Annotated[Seconds, Field(le=10)] = 0.01  # the longest wait before forwarding or announcing
    hold_s: Period = 0.2  # after its raising, an ordered event no longer waits for earlier ones
    group_bits: Annotated[Integer, Field(ge=0, le=62)] = 24  # of a group's id; with fewer, more ids collide
    location: LocationSettings = LocationSettings()


@dataclass(frozen=True)
class Deployment:
    settings: ServiceSettings
    range_m: float  # of the radio, which a node knows of its own
    log: Log
    # Each stands for a node's address and a count of its own.
    offer_ids: Iterator[int] = field(default_factory=count)
    subscription_ids: Iterator[int] = field(default_factory=count)
    publication_ids: Iterator[int] = field(default_factory=count)
    flood_keys: Iterator[int] = field(default_factory=count)

"""What every node's service is deployed with."""

from typing import Annotated

from pydantic import Field

from dcep.proximity.location import LocationSettings
from dcep.settings import Integer, Number, Period, Seconds, Settings

Distance = Annotated[Number, Field(ge=0, le=1e9)]


class ServiceSettings(Settings):
    announce_s: Period = 1.0
    announcement_periods: Annotated[Number, Field(ge=1, le=1e6)] = 3.0
    gossip_probability: Annotated[Number, Field(ge=0, le=1)] = 1.0
    gossip_distance_m: Distance = 200.0
    jitter_s: Annotated[Seconds, Field(le=10)] = 0.01
    hold_s: Period = 0.2
    group_bits: Annotated[Integer, Field(ge=0, le=62)] = 24
    location: LocationSettings = LocationSettings()

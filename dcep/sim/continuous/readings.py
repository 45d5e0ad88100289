"""The readings of a run: the workload's, as the scenario's nodes take them."""

import math

from dcep.cep.needs import needs
from dcep.core.movement import Movement
from dcep.core.readings import LOCATION, RADIUS, Reading, X, Y
from dcep.core.units import SECOND
from dcep.scenario.roles import Roles
from dcep.sim.config import RunConfig
from dcep.traces.contacts import Contacts


def run_readings(config: RunConfig, roles: Roles, movement: Movement | Contacts) -> list[Reading]:
    """The workload's. Where a query asks for a location that they lack, it is their source's at the time."""
    readings = config.workload.readings(config.demand, config.seed, config.phases.readings_ns)
    located = {need.stream for need in needs(*config.trees) if need.key in LOCATION}
    if not located:
        return readings
    lacking = set(LOCATION).difference(config.workload.attribute_names())

    def locate(reading: Reading) -> Reading:
        x = y = math.nan
        if isinstance(movement, Movement):
            x, y = movement.position(roles.sources[reading.stream], reading.time_ns / SECOND)
        location = {X: x, Y: y, RADIUS: config.workload.radius_m}
        known = {key: value for key, value in location.items() if key in lacking and not math.isnan(value)}
        return reading._replace(attributes={**reading.attributes, **known})

    return [locate(reading) if reading.stream in located else reading for reading in readings]

"""What node classes bring into a run: each node's equipment, and a backhaul."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dcep.core.movement import Movement
from dcep.errors import InputError
from dcep.net.backhaul.settings import Backhaul
from dcep.net.network import Topology
from dcep.net.networks.wired import Wired
from dcep.scenario.classes import added_points, near_misses
from dcep.scenario.roles import Roles
from dcep.sim.config import RunConfig
from dcep.traces.contacts import Contacts

MAX_ORACLE_NODES = 2_000  # it is shown a table of all pairs

# A block's key by label, and the key of a class that it overrides.
_EQUIPMENT = (
    ("resources", "batteries", "battery_j"),
    ("resources", "memories", "memory_bytes"),
    ("processing", "speeds", "speed"),
    ("constraints", "capacities", ""),
    ("constraints", "total_capacities", ""),
)


def equipped(config: RunConfig, roles: Roles) -> RunConfig:
    """With what classes and patterns say spelt out by label, which is how nodes look it up."""
    for block, key, own in _EQUIPMENT:
        given, values = getattr(getattr(config, block), key), dict[str, Any]()
        for name, nodes in roles.classes.items():
            value = getattr(config.scenario.classes[name], own, None)
            on_mains = key == "batteries" and roles.has(nodes[0], "wired")
            if value is not None or on_mains:
                values |= {roles.labels[node]: value for node in nodes}
        if (given or values) and (values := values | roles.by_label(given, f"{block}.{key}")) != given:
            config = config.model_copy(
                update={block: getattr(config, block).model_copy(update={key: values})}
            )
    return config


def with_backhaul(config: RunConfig, roles: Roles) -> RunConfig:
    """Checked, and filled in if any node is wired."""
    scenario, network = config.scenario, config.network
    added_points(scenario.classes, scenario.in_metres)
    wired = [name for name, nodes in roles.classes.items() if roles.has(nodes[0], "wired")]
    if not wired:
        hint = "add one, as in 'scenario.classes.cloud={count:1}'"
        if config.backhaul:
            raise InputError(f"backhaul: no node has a wired interface; {hint}")
        if config.objective.prices:
            raise InputError(
                f"objective.prices: are for a backhaul, and no node has a wired interface; {hint}"
            )
        for name in (name for name, nodes in roles.classes.items() if not roles.has(nodes[0], "radio")):
            raise InputError(f"scenario.classes.{name}: a cellular link must end at a wired node; {hint}")
        return config
    if network.carries or not network.routes or isinstance(network, Wired):
        raise InputError(
            f"network: the class {wired[0]} is wired, and {network.name} takes no backhaul; "
            "use olsr, aodv, ideal or a RoutingProtocol, or give each class interfaces=[radio]"
        )
    if config.objective.prices and config.constraints.delay_s:
        raise InputError("objective.prices: constraints.delay_s counts all hops alike; give one of the two")
    if config.placement and config.placement.oracle and len(roles.labels) > MAX_ORACLE_NODES:
        raise InputError(f"placement: across a backhaul, an oracle takes at most {MAX_ORACLE_NODES:,} nodes")
    backhaul = config.backhaul or Backhaul()
    backhaul.check(roles, scenario.in_metres)
    return config.model_copy(update={"backhaul": backhaul})


def class_warnings(config: RunConfig) -> Iterator[str]:
    yield from near_misses(config.scenario.classes)
    for name, each in sorted(config.scenario.classes.items()):
        if "cellular" in (each.interfaces or ()) and not config.backhaul:
            yield f"scenario.classes.{name}: no node is wired, so there is no cellular link to use"


def of_radios(movement: Movement | Contacts, roles: Roles) -> Movement | Contacts:
    """Those without a radio are nowhere, and meet nobody."""
    deaf = [node for node in roles.interfaces if not roles.has(node, "radio")]
    if not deaf:
        return movement
    if isinstance(movement, Contacts):
        kept = ~np.isin(movement.a, deaf) & ~np.isin(movement.b, deaf)
        return replace(
            movement, **{key: getattr(movement, key)[kept] for key in ("a", "b", "start_s", "end_s")}
        )
    nowhere = np.array([(0, np.nan, np.nan)])
    tracks = [movement.track(n) if roles.has(n, "radio") else nowhere for n in range(movement.nodes)]
    return Movement.from_tracks(tracks, movement.labels)


def with_all_positions(radios: Topology, movement: Movement | Contacts) -> Topology:
    """For the nodes' own fixes, and for the log."""
    if isinstance(movement, Contacts) or movement is radios.movement:
        return radios
    return replace(radios, movement=movement)

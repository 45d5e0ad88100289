"""The applications that a run may have: what chooses each, which keys it takes, and what plays it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dcep.apps.runtime.deployment import Parts
from dcep.errors import InputError


class Entry(NamedTuple):
    chosen_by: str  # the optional group whose block holds its settings
    keys: set[str]  # that it takes beside that block
    driver: str  # by name, as a driver imports the config that this table shapes


CONTINUOUS, RANGES, PROXIMITY = "continuous queries", "range queries", "proximity events"

_COMMON_KEYS = {"seed", "scenario", "network", "log", "faults", "resources"}
_QUERY_KEYS = {"query", "workload", "buffer_s", "middleware", "transport", "processing", "data_store"}
# Any run may have them, and only then are they stored.
IF_SET = {"phy", "gps", "backhaul", "plug_ins", "communication"}

# By title, in the order in which they start.
APPLICATIONS = {
    CONTINUOUS: Entry(
        "",
        {*_QUERY_KEYS, *Parts.model_fields.keys() - IF_SET, "placement", "queries", "linger_s", "proximity"},
        "dcep.sim.continuous.driver:ContinuousDriver",
    ),
    RANGES: Entry("mobile_query", _QUERY_KEYS, "dcep.sim.ranges.driver:RangeDriver"),
    PROXIMITY: Entry("proximity", set(), "dcep.sim.proximity.driver:ProximityDriver"),
    "an own application": Entry("application", set(), "dcep.sim.own:OwnDriver"),
}


def applications_of(plain: Mapping[str, Any]) -> list[str]:
    """A run has continuous queries if it has nothing else, if proximity events feed them, or on request."""
    if not isinstance(plain.get("continuous", False), bool):  # it decides which other keys are validated
        raise InputError("continuous: expected true or false")
    others = [name for name, entry in APPLICATIONS.items() if entry.chosen_by and plain.get(entry.chosen_by)]
    return [CONTINUOUS, *others] if not others or _is_fed(plain) or plain.get("continuous") else others


def played(plain: Mapping[str, Any]) -> list[str]:
    """Those that have a driver of their own: queries drive the proximity events that they read."""
    return [name for name in applications_of(plain) if name != PROXIMITY or not _is_fed(plain)]


def _is_fed(plain: Mapping[str, Any]) -> bool:
    workload = plain.get("workload")
    return (
        workload.get("kind") if isinstance(workload, dict) else getattr(workload, "kind", None)
    ) == "proximity"


def keys_of(plain: Mapping[str, Any]) -> set[str]:
    """Those that have a part in that run. No other is stored with it."""
    applications = applications_of(plain)
    keys = _COMMON_KEYS.union(filter(plain.get, IF_SET))
    for entry in map(APPLICATIONS.__getitem__, applications):
        keys |= {*entry.keys, entry.chosen_by} - {""}
    if RANGES in applications and plain.get("placement"):
        keys |= {"placement", "objective"}
    return keys if applications == applications_of({**plain, "continuous": False}) else keys | {"continuous"}

"""The sorts of run: standing queries, proximity events alone, and mobile queries."""

from collections.abc import Mapping
from typing import Any

from dcep.simulation.base import Config
from dcep.simulation.mobile.config import MobileConfig
from dcep.simulation.proximity.config import ProximityConfig
from dcep.simulation.standing.config import StandingConfig

DESCRIPTIONS: dict[type[Config], str] = {
    StandingConfig: "standing queries",
    ProximityConfig: "proximity events alone",
    MobileConfig: "mobile queries",
}


def sort_of(plain: Mapping[str, Any]) -> type[Config]:
    """Proximity events feed a query only if its workload says so."""
    if plain.get("mobile_query"):
        return MobileConfig
    workload = plain.get("workload")
    fed = isinstance(workload, dict) and workload.get("kind") == "proximity"
    return ProximityConfig if plain.get("proximity") and not fed else StandingConfig


def checked(plain: dict[str, Any]) -> Config:
    return sort_of(plain).checked(plain)

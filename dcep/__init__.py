"""Distributed complex event processing over mobile networks, simulated."""

import importlib
from typing import Any

from dcep.core.caches import provide_cache_folder

__version__ = "0.1.0"

provide_cache_folder()

# By their modules, which are loaded on first use: polars alone takes longer than `dcep --help`.
_PUBLIC = {
    "read": "study.reading",
    "summarise": "study.reading",
    "format_table": "analysis.tables",
    "Policy": "placement.base",
    "View": "placement.base",
    "Decision": "placement.base",
    "Operator": "cep.operators",
    "host": "placement.base",
    "relay": "placement.base",
    "replicate": "placement.base",
    "NoRoute": "placement.base",
    "Unplaceable": "placement.base",
    "Planner": "placement.planning",
    "Peer": "placement.planning",
    "Problem": "placement.problem",
    "check_policy": "study.conformance",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dcep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"dcep.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_PUBLIC])

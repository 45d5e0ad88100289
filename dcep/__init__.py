"""Distributed complex event processing over mobile networks, simulated."""

import importlib
from typing import Any

from dcep.core.caches import provide_cache_folder

__version__ = "0.1.0"

provide_cache_folder()

# By their modules, which are loaded on first use: polars alone takes longer than `dcep --help`.
_PUBLIC = {
    name: module
    for module, names in {
        "errors": "InputError",
        "api": "run sweep Result Sweep",
        "study.reading": "read summarise",
        "analysis.tables": "format_table",
        "placement.base": "Policy View Decision host relay replicate NoRoute Unplaceable",
        "cep.operators": "Operator",
        "placement.planning": "Planner Peer",
        "placement.problem": "Problem",
        "study.conformance": "conform check_policy",
        "placement.triggers": "Trigger Outlook",
        "core.movement": "Movement",
        "core.randomness": "Stream",
        "scenario.mobility.base": "Scenario Roles",
        "scenario.mobility.area": "MobilityModel",
        "scenario.workloads.base": "Workload",
        "scenario.workloads.sensors": "Sensors",
        "net.transport.base": "TransportModel Transport Endpoint Message Segment",
        "net.transport.fixed_timer": "Resending",
        "net.networks.routed": "RoutingProtocol RoutingNode",
        "net.networks.dtn": "CarryingProtocol",
        "cep.functions": "Function Aggregate",
        "cep.connectives": "QueryOperator",
        "analysis.metrics.base": "Metric",
        "traces.base": "TraceFormat Samples",
        "apps.base": "Application",
    }.items()
    for name in names.split()
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'dcep' has no attribute {name!r}")
    return getattr(importlib.import_module(f"dcep.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_PUBLIC])

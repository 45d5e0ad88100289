"""Config keys and their values, as figures and tables name them."""

import json
import textwrap
from typing import Any

_KEY_LABELS = {
    "scenario.speed": "Speed (m/s)",
    "scenario.nodes": "Nodes",
    "scenario.range_m": "Radio range (m)",
    "buffer_s": "Tuple buffer (s)",
    "query.text": "Query",
    "query.complexity": "Complexity",
    "query.selectivity": "Selectivity",
    "proximity.radius_m": "Proximity radius (m)",
    "proximity.gossip_probability": "Gossip probability",
    "proximity.discovery_range_m": "Discovery range (m)",
    "proximity.jitter_s": "Longest wait before forwarding (s)",
    "proximity.idle_types": "Other event types",
    "proximity.idle_subscriptions": "Other subscriptions",
    "middleware.marker_interval_s": "Marker interval (s)",
    "mobile_query": "Switching",
    "mobile_query.range_m": "Range of interest (m)",
    "mobile_query.lookback_s": "Lookback (s)",
    "mobile_query.history": "History",
    "mobile_query.reuse": "Reuse",
    "mobile_query.min_overlap": "Least overlap",
}
_UNITS = {"s": "s", "m": "m", "mbps": "Mb/s", "bytes": "bytes"}


def key_label(key: str) -> str:
    stem, _, suffix = key.rpartition("_")
    name = f"{stem} ({_UNITS[suffix]})" if suffix in _UNITS else key
    return _KEY_LABELS.get(key, name if "." in name else name.capitalize())


def value_label(value: Any, width: int = 24) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    text = value if isinstance(value, str) else json.dumps(value)
    # The end of a long path or query is as likely as its start to tell it from the others.
    return textwrap.fill(text if len(text) <= 4 * width else f"{text[:width]}…{text[-2 * width :]}", width)

"""Readable names of keys, of their values and of numbers. A measure's is its `label`."""

import re
from collections.abc import Mapping
from typing import Any

from dcep.analysis.oracles import MARK
from dcep.analysis.spec import Study
from dcep.analysis.tables import printable
from dcep.analysis.wording import text_of

MAX_CHARACTERS = 90

_KEYS = {
    "scenario.speed": "Speed (m/s)",
    "scenario.nodes": "Nodes",
    "scenario.nodes_at_once": "Nodes at a time",
    "scenario.range_m": "Radio range (m)",
    "workload.period_s": "Time between readings (s)",
    "workload.rounds": "Rounds",
    "workload.payload_bytes": "Payload (bytes)",
    "backhaul.attach_hops": "Most radio hops to a unit",
    "backhaul.prefer": "Preferred link",
    "buffer_s": "Tuple buffer (s)",
    "cep": "CEP",
    "query.text": "Query",
    "query.complexity": "Complexity",
    "query.selectivity": "Selectivity",
    "placement.bounded": "Bounded search",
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
    "benchmark.class": "Class",
    "benchmark.workload": "Workload",
    "benchmark.contestant": "Contestant",
}
_UNITS = {"s": "s", "m": "m", "mbps": "Mb/s", "bytes": "bytes", "hz": "Hz", "j": "J", "w": "W", "db": "dB"}
_UNIT = re.compile(r"(.*) \(([^()]*)\)")

# The packaged options whose names do not read well with just spaces in them.
_OPTIONS = {
    "lm_hd_chain": "Static chain",
    "lm_hd_rwp": "Slow, dense (waypoint)",
    "lm_hd": "Slow, dense",
    "lm_ld": "Slow, sparse",
    **{
        f"hm_{short}{place and '_'}{place}": f"Fast, {density}{place and f' ({place})'}"
        for short, density in (("hd", "dense"), ("ld", "sparse"))
        for place in ("", "ruins", "avalanche")
    },
    **{f"layout_{letter}": f"Layout {letter.upper()}" for letter in "abcde"},
    "gauss_markov": "Gauss–Markov",
    **{
        f"{short}_{size}": f"{selectivity} sel., {complexity}"
        for short, selectivity in (("ls", "Low"), ("hs", "High"), ("mixed", "Mixed"))
        for size, complexity in (("lc", "simple"), ("hc", "complex"), ("lc_far", "simple, far"))
    },
    "one_hop_neighbors": "One-hop neighbors",
    "producer_consumer": "Producer–consumer",
    "bellman_ford": "Bellman–Ford",
    "multi_sink": "Multi-sink",
    "mobility_aware": "Mobility-aware",
    "automatic_paper": "Automatic (paper)",
    "push_pull": "Push-pull",
    "with CEP": "With CEP",
    "plain forwarding": "Plain forwarding",
    "prophet": "PRoPHET",
    **{f"light_{name}": f"By {name}" for name in ("subject", "content", "proximity", "both")},
    **{f"80211{letter}": f"802.11{letter}" for letter in "abp"},
    **{name: name for name in ("dcep", "ns-3")},
}
_ACRONYMS = {"olsr", "aodv", "mopa", "sumo", "cep", "ttl", "cpu", "mac"}
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_WITH_SETTINGS = re.compile(r"(\w+)((?: [\w.]+=[\w.-]+)+)")
_FROM_TO = re.compile(r"\w+ → \w+")
_CASE_WORDS = {
    r"^([abp])_": r"802.11\1_",
    r"_v0(\d+)": r",_0.\1_m/s",
    r"_v(\d+)": r",_\1_m/s",
    r"(\d)mbps": r"\1_Mb/s",
    r"([a-z])(\d)": r"\1_\2",
    "rwp": "waypoint",
    "any": "any-to-any",
}
_PULL = "_pull"  # of a contestant under push-pull


def _words(name: str) -> str:
    text = " ".join(word.upper() if word.strip(",") in _ACRONYMS else word for word in name.split("_"))
    return text[:1].upper() + text[1:]


def key_label(key: str) -> str:
    """With its unit."""
    stem, _, suffix = (name := key.replace(".", "_")).rpartition("_")
    return _KEYS.get(key) or (
        f"{_words(stem)} ({_UNITS[suffix]})" if stem and suffix in _UNITS else _words(name)
    )


def without_unit(label: str) -> tuple[str, str]:
    """The name, and the unit if it has one."""
    match = _UNIT.fullmatch(label)
    return (match[1], match[2]) if match else (label, "")


def value_label(value: Any, labels: Mapping[str, str] | None = None) -> str:
    """Text that is no plain name, such as a path or a query, stays as it is. `labels` are a user's."""
    if labels and text_of(value) in labels:
        return labels[text_of(value)]
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int | float):
        return f"{value:{',' * (abs(value) >= 10_000)}.12g}".replace("inf", "∞")
    if value is None:
        return "None"
    text = printable(str(value))
    if text.endswith(MARK):
        return value_label(text.removesuffix(MARK), labels) + MARK
    if match := _WITH_SETTINGS.fullmatch(text):
        settings = (word.partition("=") for word in match[2].split())
        return ", ".join(
            [value_label(match[1], labels), *(f"{key_label(k).lower()} {v}" for k, _, v in settings)]
        )
    if _FROM_TO.fullmatch(text):  # as a comparison names its sides
        return " → ".join(value_label(side, labels) for side in text.split(" → "))
    if text in _OPTIONS:
        return _OPTIONS[text]
    if _IDENTIFIER.fullmatch(text):
        return f"{value_label(text.removesuffix(_PULL))}, pull" if text.endswith(_PULL) else _words(text)
    return shortened(text)


def sweep_labels(study: Study) -> dict[str, str]:
    """Their titles, less what ends these in parentheses."""
    return {name: without_unit(own.title)[0] for name, own in study.sweeps.items() if own.title}


def case_label(case: str) -> str:
    """Of the ns-3 validation, whose names are made of short words: rwp30_v025, a_olsr_48mbps."""
    for word, readable in _CASE_WORDS.items():
        case = re.sub(word, readable, case)
    return _words(case)


def shortened(text: str) -> str:
    """The end of a long path or query is as likely as its start to tell it from the others."""
    third = MAX_CHARACTERS // 3
    return text if len(text) <= MAX_CHARACTERS else f"{text[:third]}…{text[-2 * third :]}"


_SELF_EVIDENT = (
    *("scenario", "query", "query.text", "placement", "network", "proximity", "mobile_query", "phy"),
    *(
        "benchmark.class",
        "benchmark.workload",
        "benchmark.contestant",
        "sweep",
        "case",
        "simulator",
        "mode",
        "role",
        "side",
        "against",
        "cause",
    ),
)


def setting_label(key: str, value: Any, labels: Mapping[str, str] | None = None) -> str:
    """For where no axis names the key, as in "Speed: 0.5 m/s"."""
    text = value_label(value, labels)
    if key in _SELF_EVIDENT and value is not None:
        return text
    name, unit = without_unit((labels or {}).get(key) or key_label(key))
    return f"{name}: {text}" + f" {unit}" * bool(unit and value is not None and not isinstance(value, str))


def keys_label(keys: Mapping[str, Any], labels: Mapping[str, str] | None = None) -> str:
    """Less the keys that these runs do not have."""
    return ", ".join(setting_label(key, value, labels) for key, value in keys.items() if value is not None)


def policy_name(keys: Mapping[str, Any]) -> str:
    """As in a CSV file: the first key's value, and then any settings, as in "fermat bounded=true"."""
    (_, name), *settings = keys.items()
    own = (
        f"{key.removeprefix('placement.')}={text_of(value)}" for key, value in settings if value is not None
    )
    return " ".join([text_of(name), *own])


def number(value: Any) -> str:
    if value is None:
        return "–"
    if not isinstance(value, int | float) or isinstance(value, bool):
        return str(value)
    return (
        (f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}").replace("-", "−").replace("inf", "∞")
    )

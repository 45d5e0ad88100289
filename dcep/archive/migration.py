"""What the data of an earlier format version means today. Plain data in and out; no file is rewritten.

The tables of format 1 describe stored files, so they never follow the code: the tables that its runs logged,
and the defaults of its code, which its run ids leave out. docs/architecture.md says how to add a version.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any

from dcep.archive.schema import FORMAT_VERSION, INFRASTRUCTURE_TABLES, OWN_TABLES, RUN_TABLES

Plain = dict[str, Any]

# fmt: off
_LOGGED_BY_1 = frozenset({
    "messages", "contents", "traffic", "carried", "receptions", "beacons", "readings", "attributes",
    "queries", "operators", "hosts", "removals", "unplaced", "activations", "reconfigurations", "plans",
    "migrations", "usage", "shares", "feeds", "events", "discards", "expected", "notifications", "nodes",
    "trajectories", "links", "faults", "energy", "phases", "proximities", "subscriptions", "publications",
    "due", "deliveries", "fates", "refusals", "broadcasts", "visits", "discoveries", "memberships", "ranges",
    "computations",
})

_RADIO: Plain = {
    "broadcast_rate_mbps": 1.0, "queue_packets": 500, "queue_lifetime_s": 0.5, "edge_loss": 0.0,
    "path_loss_exponent": 3.0,
}
_OLSR = _RADIO | {
    "data_rate_mbps": 11.0, "max_attempts": 7, "hop_limit": 64, "hello_interval_s": 2.0, "tc_interval_s": 5.0,
    "link_feedback": False,
}
_CARRYING = _OLSR | {"buffer_bytes": 5_000_000, "lifetime_s": 3600.0, "drop": "oldest", "offer_delay_s": 0.05}
_AREA = {"neighbour_at_start": False}
_REPLAY: Plain = {"speed_factor": 1.0} | dict.fromkeys([
    "format", "columns", "coordinates", "dimensions", "day_first", "decimal", "time_unit", "period_s",
    "max_gap_s", "always_present",
])
_SENSORS = {"period_s_by_stream": {}, "stratified": False, "attributes": {}}
_COORDINATES = {"probes": 24, "later_probes": 6, "probe_s": 0.25, "candidates": 3}
_LOCATION = {"period_s": 0.0, "error_m": 0.0}

# Of a block, by its key. `*` is each member of a list or a mapping.
_BY_PLACE: dict[str, Plain] = {
    **{
        group: {"name": ""}
        for group in (
            "scenario", "network", "placement", "mobile_query", "adaptation", "cep", "splitting",
            "activation", "dispatcher",
        )
    },
    "workload": {"name": "", "payload_bytes": 0, "radius_m": 20.0},
    **{
        place: {"low": None, "high": None, "among": None}
        for place in ("workload.attributes.*", "proximity.content.*", "proximity.others.*.content.*")
    },
    **{
        place: {"name": "", "sink": None, "start_s": 0.0, "end_s": None, "lead_s": None}
        for place in ("query", "queries.others.*")
    },
    "queries": {"others": [], "copies": 0, "sinks": 1, "gap_s": 0.0, "lifetime_s": None, "share": False},
    "migration": {"name": "", "state_bytes": 0},
    "resource_manager": {"name": "", "memory_above": 0.9},
    "data_store": {"name": "", "capacity_events": None},
    "middleware": {"placement_patience_s": None, "planning_s": 30.0, "answer_s": 3.0},
    "objective": {
        "usage": 1.0, "delay": 0.0, "energy": 0.0, "load": 0.0, "hop_s": 0.001, "rates": "declared",
        "passing": 0.5, "declared_hz": {}, "window_s": 30.0,
    },
    "constraints": {"pinned": {}, "capacity": None, "capacities": {}, "delay_s": None},
    "processing": {
        "event_s": 0.0, "event_s_by_kind": {}, "speed_spread": 1.0, "speeds": {}, "queue_events": None,
        "buffer_events": None, "partial_events": None, "shedding": "oldest",
    },
    "resources": {
        "battery_j": None, "batteries": {}, "sending_w": 1.14, "receiving_w": 0.939, "processing_w": 1.0,
        "idle_w": 0.0, "memory_bytes": None, "memories": {}, "retry_s": 1.0,
    },
    "faults": {
        "scripted": [], "crash_every_s": None, "crash_for_s": 60.0, "crashing": "relays",
        "outage_every_s": None, "outage_for_s": 10.0,
    },
    "faults.scripted.*": {"other": None, "for_s": None},
    "proximity": {
        "name": "", "announce_s": 1.0, "announcement_periods": 3.0, "gossip_probability": 1.0,
        "gossip_distance_m": 200.0, "jitter_s": 0.01, "hold_s": 0.2, "group_bits": 24, "location": _LOCATION,
    },
    "proximity.location": _LOCATION,
    "mobile_query.location": _LOCATION,
}

# What a block's `kind` adds to those.
_BY_KIND: dict[str, dict[str, Plain]] = {
    "network": {
        "radio": _RADIO,
        "olsr": _OLSR,
        "epidemic": _CARRYING,
        "prophet": _CARRYING | {"encounter": 0.75, "transitivity": 0.25, "ageing": 0.98, "unit_s": 30.0},
        "spray_and_wait": _CARRYING | {"copies": 8, "binary": True},
        "ideal": {"hop_delay_s": 0.001},
        "wired": {
            "topology": "chain", "edges": None, "columns": None, "rate_mbps": 100.0, "delay_s": 0.001,
            "queue_packets": 100,
        },
    },
    "scenario": {
        **dict.fromkeys(
            [
                "disaster_area", "ferries", "gauss_markov", "manhattan", "random_direction", "random_walk",
                "reference_point_group", "stages",
            ],
            _AREA,
        ),
        "random_waypoint": _AREA | {"steady_state": False},
        "trace": _REPLAY | {
            "nodes": None, "sink_at": None, "sources_at": None, "pick": "longest_present",
            "pick_over_s": 600.0,
        },
    },
    "workload": {"bursty": _SENSORS, "periodic": _SENSORS, "poisson": _SENSORS, "trace": _REPLAY},
    "placement": {
        "mopa": _COORDINATES,
        "relaxation": _COORDINATES,
        "bellman_ford": {"gather_s": 0.1, "settle_s": 2.5},
        "fermat": {"bounded": True, "flood_s": 1.0},
        "neighbor_exploration": {"threshold": 0.01, "probe_s": 0.25},
        "centralized": {"subscribe": False},
        "remote_areas": {"areas": None, "ferries": None, "without_ferries": "fail"},
    },
    "resource_manager": {
        "thresholds": {"battery_below": 0.1},
        "rationing": {"mission_s": 3600.0, "advance": 0.05},
    },
}

_OPTIONS = {
    "cep": "progress", "splitting": "operators", "activation": "largest_first",
    "resource_manager": "thresholds", "data_store": "volatile", "dispatcher": "first_copy",
    "adaptation": "none", "migration": "freeze",
}
# fmt: on


def _of_block(place: str, kind: object) -> Plain:
    return _BY_PLACE[place] | _BY_KIND.get(place, {}).get(str(kind), {})


def _whole(*places: str) -> Plain:
    return {place: _BY_PLACE[place] for place in places}


# Of a whole config, by the first of these keys that it has.
_BY_APPLICATION: dict[str, Plain] = {
    "mobile_query": _whole("processing"),
    "placement": {
        **{group: _of_block(group, kind) | {"kind": kind, "name": kind} for group, kind in _OPTIONS.items()},
        **_whole("objective", "constraints", "processing", "resources", "queries", "faults"),
        "linger_s": None,
        "proximity": None,
    },
    "proximity": _whole("faults", "resources"),
}
# What range queries took for granted, as they had no such keys.
_FAULTLESS: Plain = _BY_APPLICATION["proximity"] | {"data_store": _BY_APPLICATION["placement"]["data_store"]}


def _blocks(plain: Any, place: str, kind: str | None = None) -> list[Plain]:
    """Those at a dotted key. The policies of `automatic`'s classes count as `placement`."""
    found = [plain]
    for part in place.split("."):
        found = [inner for outer in found for inner in _members(outer, part)]
    if place == "placement":
        automatic = [policy for policy in found if isinstance(policy, dict) and not _is_plug_in(policy)]
        found += _blocks(automatic, "*.classes.*.placement")
    return [block for block in found if isinstance(block, dict) and kind in (None, block.get("kind"))]


def _members(outer: Any, part: str) -> list[Any]:
    if isinstance(outer, dict):
        return list(outer.values()) if part == "*" else [outer.get(part)]
    return outer if isinstance(outer, list) and part == "*" else []


def _is_plug_in(block: Plain) -> bool:
    return "source_digest" in block


def _defaults_of_1(config: Plain) -> Iterator[tuple[Plain, Plain]]:
    """Each block with its defaults, before the blocks inside it. A plug-in's keys all counted."""
    yield config, next((defaults for key, defaults in _BY_APPLICATION.items() if key in config), {})
    for place in _BY_PLACE:
        for block in _blocks(config, place):
            if not _is_plug_in(block):
                yield block, _of_block(place, block.get("kind"))


def _from_1(plain: Plain) -> None:
    for block, defaults in _defaults_of_1(plain):
        _supply(block, defaults)
    if "placement" in plain or "mobile_query" in plain:  # the runs that have a query
        timer = {"kind": "fixed_timer", "name": "fixed_timer", "failure_s": None, "history_s": 0.0}
        _supply(plain, {"transport": timer})
    if "mobile_query" in plain:
        _supply(plain, _FAULTLESS)
        _supply(plain["mobile_query"] if isinstance(plain["mobile_query"], dict) else {}, {"text": None})
    for scenario in _blocks(plain, "scenario", kind="trace"):
        _fill(scenario, {"max_gap_s": "inf", "missing": []})
    for workload in _blocks(plain, "workload", kind="trace"):
        _fill(workload, {"period_s": 5.0, "missing": []})
    for middleware in _blocks(plain, "middleware"):
        _supply(middleware, {"without_route": "give_up"})
    for policy in _blocks(plain, "placement", kind="remote_areas"):
        _supply(policy, {"retries": False})
    for migration in _blocks(plain, "migration", kind="rebuild"):
        _supply(migration, {"release_events": None})


def _from_2(plain: Plain) -> None:
    for kind in "bellman_ford", "fermat", "neighbor_exploration":
        for policy in _blocks(plain, "placement", kind):
            _supply(policy, {"broadcast": False})
    for policy in _blocks(plain, "placement", "automatic"):
        _supply(policy, {"patience_s": 0.0, "routes_first": False, "idle_greetings": True})


def _from_3(plain: Plain) -> None:
    for policy in _blocks(plain, "placement", "mobility_aware"):
        _supply(policy, {"second_journeys": True})


# By the version that each starts from.
_STEPS: dict[int, Callable[[Plain], None]] = {1: _from_1, 2: _from_2, 3: _from_3}
_LOGGED = {1: _LOGGED_BY_1}
_CHANGED_DEFAULTS = {
    1: (
        "transport",
        "buffer_s",
        "scenario.max_gap_s",
        "scenario.missing",
        "workload.missing",
        "workload.period_s",
        "workload.rounds",
        "placement.subscribe",
        "placement.retries",
        "placement.without_ferries",
        "migration.release_events",
        "middleware.placement_patience_s",
        "middleware.without_route",
    ),
    2: (
        "placement.broadcast",
        "placement.classes",
        "placement.crowd",
        "placement.idle_greetings",
        "placement.patience_s",
        "placement.report_s",
        "placement.routes_first",
    ),
    3: ("placement.second_journeys",),
}


def migrated(stored: Plain, version: int) -> Plain:
    """A run's config or a study's description, with each key that it lacks at the value that it meant."""
    plain: Plain = _copy(stored)
    for earlier in range(version, FORMAT_VERSION):
        _STEPS[earlier](plain)
    return plain


def identifying(stored: Plain, version: int) -> Plain:
    """The part of a config that its run's id is a digest of, once input files' content is put in."""
    plain: Plain = _copy(stored)
    plain.pop("log", None)
    if version == 1:
        for block, defaults in _defaults_of_1(plain):
            for key in [key for key in defaults if key in block and block[key] == defaults[key]]:
                del block[key]
    return plain


def changed_defaults(version: int) -> list[str]:
    """The keys that a command must spell out to mean what it meant then."""
    return [key for earlier in range(version, FORMAT_VERSION) for key in _CHANGED_DEFAULTS[earlier]]


def is_later_table(name: str, manifest: Plain) -> bool:
    """Whether the log has gained it since that archive was written. Format 2 began without some."""
    if name in ("windows", "window_readings"):
        return spells_out_windows(manifest["format_version"])
    if name in (
        *OWN_TABLES,
        "bundles",
        "spreads",
        "holdups",
        "silences",
        "solutions",
        *INFRASTRUCTURE_TABLES,
    ):
        return name not in manifest["tables"]
    return name in RUN_TABLES and name not in _LOGGED.get(manifest["format_version"], RUN_TABLES)


def spells_out_windows(version: int) -> bool:
    """Whether its lists have every id, however long a sliding window is."""
    return version < 4


def had_point_verdicts(version: int) -> bool:
    """Whether a claim may then have been judged by its estimate alone, and not by its interval."""
    return version == 1


def _supply(block: Plain, meant: Plain) -> None:
    block.update({key: _copy(value) for key, value in meant.items() if key not in block})


def _fill(block: Plain, meant: Plain) -> None:
    """Also where the key is null, which left it to the reader."""
    block.update({key: _copy(value) for key, value in meant.items() if block.get(key) is None})


def _copy(plain: Any) -> Any:
    return json.loads(json.dumps(plain))

"""What the data of an earlier format version means today. Plain data in and out; no file is rewritten.

docs/architecture.md says how to add a version.
"""

import json
from collections.abc import Callable
from typing import Any

from dcep.archive import format_1
from dcep.archive.format_1 import Plain, blocks
from dcep.archive.schema import FORMAT_VERSION, RUN_TABLES


def _from_1(plain: Plain) -> None:
    for block, defaults in format_1.defaults_in(plain):
        _supply(block, defaults)
    if "placement" in plain or "mobile_query" in plain:  # the sorts of run that have a query
        timer = {"kind": "fixed_timer", "name": "fixed_timer", "failure_s": None, "history_s": 0.0}
        _supply(plain, {"transport": timer})
    if "mobile_query" in plain:
        _supply(plain, format_1.FAULTLESS)
        _supply(plain["mobile_query"] if isinstance(plain["mobile_query"], dict) else {}, {"text": None})
    for scenario in blocks(plain, "scenario"):
        if scenario.get("kind") == "trace":
            _fill(scenario, {"max_gap_s": "inf", "missing": []})
    for workload in blocks(plain, "workload"):
        if workload.get("kind") == "trace":
            _fill(workload, {"period_s": 5.0, "missing": []})
    for middleware in blocks(plain, "middleware"):
        _supply(middleware, {"without_route": "give_up"})
    for policy in blocks(plain, "placement"):
        if policy.get("kind") == "remote_areas":
            _supply(policy, {"retries": False})
    for migration in blocks(plain, "migration"):
        if migration.get("kind") == "rebuild":
            _supply(migration, {"release_events": None})


# By the version that each starts from.
_STEPS: dict[int, Callable[[Plain], None]] = {1: _from_1}
_LOGGED = {1: format_1.LOGGED}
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
    )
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
        for block, defaults in format_1.defaults_in(plain):
            for key in [key for key in defaults if key in block and block[key] == defaults[key]]:
                del block[key]
    return plain


def changed_defaults(version: int) -> list[str]:
    """The keys that a command must spell out to mean what it meant then."""
    return [key for earlier in range(version, FORMAT_VERSION) for key in _CHANGED_DEFAULTS[earlier]]


def is_later_table(name: str, version: int) -> bool:
    """Whether the log has gained it since."""
    return name in RUN_TABLES and name not in _LOGGED.get(version, RUN_TABLES)


def _supply(block: Plain, meant: Plain) -> None:
    block.update({key: _copy(value) for key, value in meant.items() if key not in block})


def _fill(block: Plain, meant: Plain) -> None:
    """Also where the key is null, which left it to the reader."""
    block.update({key: _copy(value) for key, value in meant.items() if block.get(key) is None})


def _copy(plain: Any) -> Any:
    return json.loads(json.dumps(plain))

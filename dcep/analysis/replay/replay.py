"""All that a page shows of one run, or of two on one clock."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.oracles import named
from dcep.analysis.replay import checks, movement, pairing, traffic, world
from dcep.analysis.replay.encoding import columns
from dcep.analysis.replay.layout import graph_layout
from dcep.analysis.replay.operators import operators
from dcep.analysis.replay.outcomes import outcomes
from dcep.analysis.replay.thinning import Limits
from dcep.archive.runlog import RunLog

_NOT_SETTINGS = ("run_id", "placement", "oracle", "config", "digest")
_MAX_DIFFERENCES = 4
_MAX_SETTING = 60  # characters


class Replay(NamedTuple):
    title: str
    warnings: list[str]
    data: dict[str, Any]


def replay(logs: Sequence[RunLog], limits: Limits) -> Replay:
    for log in logs:
        checks.check_world(log)
    ends_ns = [log.table("phases")["end_ns"].item() for log in logs]
    # One share for both: thinned apart, a busy run would look as quiet as the other.
    share = min(traffic.affordable_share(log, limits) for log in logs)
    differing = pairing.differences(logs[0].config, logs[-1].config)
    mismatch = pairing.mismatch(logs[0], logs[1], min(ends_ns)) if logs[1:] else None
    warnings, runs = [mismatch] if mismatch else [], []
    for log in logs:
        notes: list[str] = []
        run = _heading(log, differing) | _run(log, max(ends_ns), share, limits, notes)
        warnings += [f"{run['name']}: {note}" if logs[1:] else note for note in notes]
        runs.append(run)
    data = {"runs": runs, "end_us": max(ends_ns) // 1000, "bins": traffic.BINS, "paired": mismatch is None}
    return Replay(_title(logs[0].row, logs[-1].row), warnings, data)


def _title(one: Mapping[str, Any], other: Mapping[str, Any]) -> str:
    """The settings that both have."""
    common = [
        key for key in one if key not in _NOT_SETTINGS and one[key] is not None and one[key] == other.get(key)
    ]
    return "  ".join(_short(f"{key}={one[key]}") for key in common)


def _short(text: str) -> str:
    return text if len(text) <= _MAX_SETTING else f"{text[: _MAX_SETTING - 1]}…"


def _heading(log: RunLog, differing: list[str]) -> dict[str, Any]:
    row = log.row
    name = row.get("placement") or row.get("mobile_query") or row.get("proximity") or "run"
    settings = [_short(pairing.setting(log.config, key)) for key in differing if key != "placement"]
    if len(settings) > _MAX_DIFFERENCES:
        settings[_MAX_DIFFERENCES:] = [f"and {len(settings) - _MAX_DIFFERENCES} more"]
    return {"id": log.run_id, "name": named(str(name), bool(row.get("oracle"))), "settings": settings}


def _run(log: RunLog, clock_ns: int, share: float, limits: Limits, notes: list[str]) -> dict[str, Any]:
    nodes, phases = log.table("nodes").height, log.table("phases")
    end_ns = phases["end_ns"].item()
    corners = movement.corners_until(log, end_ns)
    positioned = movement.has_positions(corners)
    tables: dict[str, pl.DataFrame] = {"nodes": world.nodes(log), "phases": phases.drop("end_ns")}
    if positioned:
        tables["corners"] = movement.thinned(corners, limits.corners, notes)
    else:
        tables["corners"] = graph_layout(nodes, log.table("links"), phases["horizon_ns"].item())
    tables |= world.surroundings(log, end_ns, limits, notes)
    tables |= operators(log, limits, notes)
    tables |= outcomes(log, limits, notes)
    tables |= traffic.traffic(log, share, tables["misses"]["message_id"].drop_nulls().to_list(), notes)
    tables |= traffic.totals(log, clock_ns)
    for name, rows in tables.items():
        checks.check_rows(log, name, rows)
    encoded = {name: columns(rows) for name, rows in tables.items()}
    return {"end_us": end_ns // 1000, "positioned": positioned, "tables": encoded}

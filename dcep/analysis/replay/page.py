"""One HTML file that shows a run, or two on one clock. assets/data.js decodes its data."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl
import polars.selectors as cs
from jinja2 import PackageLoader

from dcep.analysis.explanation.misses import consistent
from dcep.analysis.offline import NOTHING_ELSE, allowed, environment, packed, text_in
from dcep.analysis.oracles import named
from dcep.analysis.replay import events, pairing, traffic, world
from dcep.analysis.replay.applications import operators, scores
from dcep.analysis.replay.changes import changes
from dcep.analysis.replay.checks import check_rows, check_world
from dcep.analysis.replay.thinning import Limits
from dcep.analysis.replay.world import graph_layout
from dcep.archive.runlog import RunLog

_NOT_SETTINGS = ("run_id", "placement", "oracle", "config", "digest")
_MAX_DIFFERENCES = 4
_MAX_SETTING = 60  # characters


class Replay(NamedTuple):
    """All that a page shows of one run, or of two on one clock."""

    title: str
    warnings: list[str]
    data: dict[str, Any]


def replay(logs: Sequence[RunLog], limits: Limits, wanted: Sequence[str] = ()) -> Replay:
    """The `wanted` events, by key, can be followed whatever the limits."""
    for log in logs:
        check_world(log)
    ends_ns = [log.table("phases")["end_ns"].item() for log in logs]
    # One share for both: thinned apart, a busy run would look as quiet as the other.
    share = min(traffic.affordable_share(log, limits) for log in logs)
    differing = pairing.differences(logs[0].config, logs[-1].config)
    mismatch = pairing.mismatch(logs[0], logs[1], min(ends_ns)) if logs[1:] else None
    warnings, runs = [mismatch] if mismatch else [], []
    twins = len(logs) > 1 and pairing.expect_the_same(logs[0], logs[1])
    for log, listing in zip(logs, events.listings(logs, twins, limits, wanted), strict=True):
        notes: list[str] = []
        run = _heading(log, differing) | _run(log, listing, max(ends_ns), share, limits, notes)
        warnings += [f"{run['name']}: {note}" if logs[1:] else note for note in notes]
        runs.append(run)
    data = {"runs": runs, "end_us": max(ends_ns) // 1000, "bins": traffic.BINS, "sampled": share < 1}
    data |= {"paired": mismatch is None, "twins": twins}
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


def _run(
    log: RunLog, listing: events.Listing, clock_ns: int, share: float, limits: Limits, notes: list[str]
) -> dict[str, Any]:
    nodes, phases = log.table("nodes").height, log.table("phases")
    end_ns = phases["end_ns"].item()
    corners = world.corners_until(log, end_ns)
    positioned = world.has_positions(corners)
    with consistent(log):
        tables = {"nodes": world.nodes(log), "phases": phases.drop("end_ns")}
    if positioned:
        tables["corners"] = world.with_servers_placed(log, world.thinned(corners, limits.corners, notes))
        located = pl.col("node").is_in(corners.drop_nulls()["node"].implode())
        tables["nodes"] = tables["nodes"].with_columns(located=located)
    else:
        links = pl.concat([log.table("links"), log.table("backhaul_links").filter(link="wired").drop("link")])
        tables["corners"] = graph_layout(nodes, links, phases["horizon_ns"].item())
    tables |= world.surroundings(log, end_ns, limits, notes)
    tables |= operators(log, limits, notes)
    tables |= scores(log, limits, notes)
    with consistent(log):
        tables["changes"] = changes(log, limits, notes)
        tables |= events.tables(log, listing, limits, notes)
    tables |= traffic.traffic(log, share, listing.blamed_messages, notes)
    tables |= traffic.totals(log, clock_ns)
    for name, rows in tables.items():
        check_rows(log, name, rows)
    encoded = {name: columns(rows) for name, rows in tables.items()}
    return {"end_us": end_ns // 1000, "positioned": positioned, "tables": encoded}


def columns(rows: pl.DataFrame) -> dict[str, list[Any]]:
    """Times become microseconds, and metres are rounded to millimetres.

    A table of spans is put in order of time, and holds small differences, which compress well.
    """
    rows = rows.with_columns(
        cs.ends_with("_ns") // 1000, pl.when(cs.float().is_finite()).then(cs.float().round(3)).name.keep()
    )
    if "end_ns" in rows:
        time = pl.col("time_ns")
        rows = rows.sort("time_ns", maintain_order=True)
        rows = rows.with_columns(gap_ns=time - time.shift(fill_value=0), length_ns=pl.col("end_ns") - time)
        rows = rows.drop("time_ns", "end_ns")
    return {column.name.replace("_ns", "_us"): column.to_list() for column in rows}


# They share one scope, in this order.
SCRIPTS = (
    *("dom", "spans", "data", "scene", "look", "pen", "camera"),
    *("room", "traffic", "backhaul", "cargo", "trail", "chips", "map", "tree", "timeline"),
    *("list", "story", "panel", "legend", "address", "controls", "main"),
)


def page(replay: Replay) -> str:
    assets = PackageLoader("dcep.analysis.replay", "assets")
    script, style = "\n".join(text_in(assets, f"{name}.js") for name in SCRIPTS), text_in(assets, "page.css")
    policy = f"{NOTHING_ELSE}; script-src {allowed(script)}; style-src {allowed(style)}"
    template = environment(assets).get_template("page.html")
    return template.render(
        title=replay.title,
        warnings=replay.warnings,
        data=packed(replay.data),
        script=script,
        style=style,
        policy=policy,
    )

"""SUMO's output as a table, whose rows may hold vehicles and persons side by side."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from dcep.core.movement import NO_ROAD, Floats, Odometry
from dcep.traces.base import Samples
from dcep.traces.gaps import cut_at_teleports
from dcep.traces.tables.numbers import rough
from dcep.traces.tables.roles import MOVER, column
from dcep.traces.tables.table import Table

_FIELD = re.compile("(?:.*timestep_)?(?:(.+)_)?(id|x|y|lat|latitude|lon|lng|longitude|speed)(_?[0-9]*)")
_ROLE = {"lat": "latitude", "lon": "longitude", "lng": "longitude"}
_MOVER = re.compile(f"({MOVER}|node|container)?_?[0-9]*")


def stack_movers(table: Table) -> None:
    """Gives each its own row. One without a column of ids is named by its columns, as car_1 by car_1_x."""
    groups: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for index in table.spare():
        if field := _FIELD.fullmatch(table.columns[index].name):
            groups[(field[1] or "") + field[3]][_ROLE.get(field[2], field[2])] = index
    axes = ("x", "y") if any("x" in fields for fields in groups.values()) else ("longitude", "latitude")
    placed = {name: fields for name, fields in groups.items() if fields.keys() >= set(axes)}
    nodes = [
        name for name in placed if "id" in placed[name] or (name[:1].isalpha() and _MOVER.fullmatch(name))
    ]
    if "" in placed:  # then others, such as a leader's, only describe it
        nodes = [name for name in nodes if not name[:1].isalpha()]
    if table.given.keys() & {"node", "x", "y", "latitude", "longitude"}:
        return
    if "" in placed and "_1" in placed and not nodes:  # as pandas renames titles that repeat
        raise table.fault("a row has several positions; choose with the option columns")
    if len(nodes) < 2:
        return
    if not all(map(_MOVER.fullmatch, nodes)) or len({"id" in placed[name] for name in nodes}) > 1:
        raise table.fault(f"a row has the positions of {' and '.join(nodes)}; choose with the option columns")
    times = [
        i
        for i, each in enumerate(table.columns)
        if i in table.used or each.ranks.keys() & {"time", "date", "number"}
    ]
    parts = [_rows(table, name, placed[name], axes, times) for name in nodes]
    rows = pl.concat(parts, how="vertical_relaxed").filter(pl.any_horizontal(pl.col(*axes).is_not_null()))
    # A vehicle and a person may share an id.
    shared = (pl.col("kind").n_unique().over("node") > 1) & (pl.col("kind") != "vehicle")
    rows = rows.with_columns(
        node=pl.when(shared).then(pl.concat_str("kind", "node", separator=" ")).otherwise("node")
    )
    rows = rows.sort("line", maintain_order=True)
    if rows.is_empty():
        raise table.fault("no row has a position")
    table.given = {role: [times.index(i) for i in indices] for role, indices in table.given.items()}
    table.used = {times.index(index) for index in table.used}
    units = [table.columns[placed[nodes[0]][axis]].unit for axis in axes]
    own = [column(axis)._replace(unit=unit) for axis, unit in zip(axes, units, strict=True)]
    table.columns = [*(table.columns[index] for index in times), column("node"), *own, column("speed")]
    table.cells, table.lines = rows.drop("line", "kind"), rows["line"]
    table.skip(rows["kind"] == "container", "are of containers")


def as_sumo_has_it(table: Table, samples: Samples) -> Samples:
    """A vehicle with one row is no station, and one that teleports is absent meanwhile."""
    titles = {each.title.lower() for each in table.columns}
    flattened = any(re.search("^_time$|timestep[^a-z]*time$", title) for title in titles)
    if not flattened and not titles >= {"speed", "pos", "lane"}:
        return samples

    def only(name: str) -> pl.Series:
        found = [
            table[i] for i in table.spare() if re.fullmatch(f"(({MOVER})_)?{name}", table.columns[i].name)
        ]
        return (
            found[0] if len(found) == 1 else pl.repeat(None, len(samples.node), dtype=pl.String, eager=True)
        )

    speed, angle = (rough(only(name)).to_numpy() for name in ("speed", "angle"))
    lanes, lane = np.unique(only("lane").cast(pl.String).fill_null("").to_numpy(), return_inverse=True)
    samples = samples._replace(
        lone_nodes_stay=False, odometry=odometry_of(speed, angle, lane, lanes.tolist())
    )
    return cut_at_teleports(samples, samples.time_s, speed, table.options)


def odometry_of(speed: Floats, angle: Floats, lane: ArrayLike, lanes: Sequence[str]) -> Odometry:
    """`lane` indexes `lanes`. One is called EDGE_NUMBER, and begins with a colon inside a junction."""
    edges = ["" if name.startswith(":") else name.rpartition("_")[0] for name in lanes]
    roads = {edge: road for road, edge in enumerate(sorted(set(edges) - {""}))}
    road = np.array([roads.get(edge, NO_ROAD) for edge in edges], np.int32)[np.asarray(lane)]
    speed, angle = (np.where(np.isfinite(each), each, np.nan) for each in (speed, angle))
    return Odometry(speed, angle, road, tuple(roads))


def _rows(
    table: Table, name: str, fields: dict[str, int], axes: tuple[str, str], times: list[int]
) -> pl.DataFrame:
    return table.cells.select(
        *map(pl.nth, times),
        node=table.text(fields["id"]) if "id" in fields else pl.lit(name),
        **{axis: pl.nth(fields[axis]) for axis in axes},
        speed=pl.nth(fields["speed"]) if "speed" in fields else None,
        line=table.lines,
        kind=pl.lit(name.rstrip("0123456789_")),
    )

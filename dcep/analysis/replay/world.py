"""What goes on whatever the applications do: nodes, their movement and links, faults, and areas."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee, shortest_path

from dcep.analysis.explanation.lineage import streams_of_many
from dcep.analysis.replay.thinning import Limits, longest
from dcep.archive.runlog import RunLog


def ferries(log: RunLog) -> list[int]:
    """The scenario's, and those that the policy is told to take for ferries. Only the config has them."""
    scenario, policy = (log.config.get(group) or {} for group in ("scenario", "placement"))
    classes = policy["classes"].values() if policy.get("kind") == "automatic" else ()
    policies = [policy, *(each["placement"] for each in classes)]
    labels = {
        label
        for each in policies
        if each.get("kind") == "remote_areas"
        for label in each.get("ferries") or ()
    }
    shuttles = (
        range(1 + len(scenario["sources_at"]), scenario["nodes"]) if scenario.get("kind") == "ferries" else ()
    )
    return [node for node, label, _ in log.table("nodes").iter_rows() if node in shuttles or label in labels]


def nodes(log: RunLog) -> pl.DataFrame:
    """With their parts in the run."""
    streams = log.scan("readings").select("node", "stream").unique().sort("stream").collect()
    node = pl.col("node")
    return (
        log.table("nodes")
        .join(streams.group_by("node").agg(streams=pl.col("stream").str.join(" ")), "node", "left")
        .join(log.table("classes").select("node", "radio", "wired", node_class="name"), "node", "left")
        .with_columns(
            sink=node.is_in(log.table("queries")["sink"].implode()),
            ferry=node.is_in(ferries(log)),
            of_many=node.is_in(
                streams.filter(pl.col("stream").is_in(streams_of_many(log)))["node"].implode()
            ),
            producer=node.is_in(log.table("proximities")["producer"].implode()),
        )
        .sort("node")
    )


def links_until(log: RunLog, end_ns: int, wires: bool = False) -> pl.DataFrame:
    down = pl.col("down_ns")
    links = log.table("backhaul_links").filter(link="wired") if wires else log.table("links")
    links = links.filter(pl.col("up_ns") <= end_ns)
    return links.select("a", "b", time_ns="up_ns", end_ns=pl.when(down <= end_ns).then(down))


def surroundings(log: RunLog, end_ns: int, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    ranges = log.table("ranges").select("time_ns", "end_ns", "query_id", "x_m", "y_m", "radius_m")
    faults = log.table("faults").filter(pl.col("other").is_null())  # a pair's outage is cut out of its links
    spans = {
        "links": links_until(log, end_ns),
        "wires": links_until(log, end_ns, wires=True),
        "attachments": log.table("attachments").drop("hops"),
        "faults": faults.drop("other"),
        "proximities": log.table("proximities").drop("proximity_id", "group_id"),
        "ranges": ranges,
    }
    return {name: longest(rows, limits.spans, name, notes) for name, rows in spans.items()}


_TIME = pl.col("time_ns")


def corners_until(log: RunLog, end_ns: int) -> pl.DataFrame:
    """With the corner that each node is heading for at the end. Two at one time are a jump, in order."""
    corners = log.table("trajectories").sort("node", "time_ns", maintain_order=True)
    return corners.filter((_TIME.shift() <= end_ns).over("node").fill_null(True))


def has_positions(corners: pl.DataFrame) -> bool:
    return corners["x_m"].null_count() < corners.height


TIER_GAP = 0.12  # of the map's longer side


def with_servers_placed(log: RunLog, corners: pl.DataFrame) -> pl.DataFrame:
    """Nodes that never have a position are drawn north of the map: servers in one row, clouds above."""
    classes, placed = log.table("classes"), corners.drop_nulls()
    placeless = classes.filter(~pl.col("radio")).join(placed, "node", "anti")
    placeless = placeless.join(corners.filter(pl.len().over("node") == 1), "node", "semi").sort("node")
    if placeless.is_empty():
        return corners
    (west, south), (east, north) = (
        bound(placed.select("x_m", "y_m")).row(0) for bound in (pl.DataFrame.min, pl.DataFrame.max)
    )
    side, is_cloud = max(east - west, north - south) or 1, pl.col("name") == "cloud"
    across = (pl.int_range(pl.len()) + 0.5) / pl.len() - 0.5
    places = placeless.select(
        "node",
        time_ns=pl.lit(0, pl.Int64),
        x_m=(west + east) / 2 + side * across.over(is_cloud),
        y_m=north + side * TIER_GAP * is_cloud.rank("dense"),
    )
    return pl.concat([corners.join(places, "node", "anti", maintain_order="left"), places])


def thinned(corners: pl.DataFrame, limit: int, notes: list[str]) -> pl.DataFrame:
    """Every so many corners, and all at which a node starts, stops, jumps, joins or leaves."""
    if corners.height <= limit:
        return corners
    absent = pl.col("x_m").is_null()
    needed = absent
    for side in 1, -1:
        needed |= (absent.shift(side) | (_TIME.shift(side) == _TIME)).over("node").fill_null(True)
    keep = corners.select(needed | (pl.int_range(pl.len()) % -(-corners.height // limit) == 0)).to_series()
    if not keep.all():
        notes.append(
            f"{keep.sum():,} of {corners.height:,} corners of paths are kept, "
            f"so a node may be drawn up to {_worst_error_m(corners, keep):,.1f} m from its place."
        )
    return corners.filter(keep)


def _worst_error_m(corners: pl.DataFrame, keep: pl.Series) -> float:
    """Both paths are straight between corners, so they are furthest apart at a dropped one."""
    kept, dropped = keep.arg_true().to_numpy(), (~keep).arg_true().to_numpy()
    after = np.searchsorted(kept, dropped)
    points = corners.select("time_ns", "x_m", "y_m").cast(pl.Float64).to_numpy()
    start, true, end = points[kept[after - 1]], points[dropped], points[kept[after]]
    done = (true[:, :1] - start[:, :1]) / (end[:, :1] - start[:, :1])
    error = float(np.hypot(*(start + (end - start) * done - true)[:, 1:].T).max())
    return float(np.ceil(error * 10) / 10)


MAX_RELAXED_NODES = 500  # the relaxation is quadratic
_ROUNDS = 200
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))

Floats = NDArray[np.float64]


def graph_layout(nodes: int, links: pl.DataFrame, horizon_ns: int) -> pl.DataFrame:
    """As one corner for each node."""
    graph = _lengths(nodes, links, horizon_ns)
    x, y = (_relaxed(graph) if 1 < nodes <= MAX_RELAXED_NODES else _rows(graph)).T
    return pl.DataFrame({"node": np.arange(nodes), "time_ns": np.zeros(nodes, np.int64), "x_m": x, "y_m": y})


def _lengths(nodes: int, links: pl.DataFrame, horizon_ns: int) -> csr_array:
    """From 1 for the pair with the most contact, to 3 for one with hardly any."""
    contact = (pl.col("down_ns").fill_null(horizon_ns) - pl.col("up_ns")).clip(1).sum()
    pairs = links.group_by("a", "b").agg(contact=contact).sort("a", "b")
    length = pairs.select(3 - 2 * (pl.col("contact") / pl.col("contact").max()).sqrt()).to_series()
    graph = csr_array((length.to_numpy(), (pairs["a"].to_numpy(), pairs["b"].to_numpy())), (nodes, nodes))
    return graph.maximum(graph.T)


def _relaxed(graph: csr_array) -> Floats:
    """Stress majorisation, from a sunflower: distances on the page approach those in the graph."""
    wanted = shortest_path(graph)
    apart = np.isinf(wanted)
    wanted[apart] = wanted[~apart].max() + 1
    turn = np.arange(len(wanted))
    places = np.sqrt(turn + 1) * np.exp(1j * _GOLDEN_ANGLE * turn)
    weights = np.divide(1, wanted, np.zeros_like(wanted), where=wanted > 0)
    for _ in range(_ROUNDS):
        offsets = places[:, None] - places
        targets = places + wanted * offsets / np.maximum(np.abs(offsets), 1e-9)
        places = (places + (weights * targets).sum(axis=1) / weights.sum(axis=1)) / 2
    places -= places.mean()
    places *= np.exp(-0.5j * np.angle((places**2).sum()))  # its long axis lies across the page
    return np.column_stack([places.real, places.imag])


def _rows(graph: csr_array) -> Floats:
    """To and fro, in an order that keeps neighbours near."""
    rank = np.argsort(reverse_cuthill_mckee(graph, symmetric_mode=True))
    width = int(np.ceil(np.sqrt(1.6 * len(rank))))
    row, column = np.divmod(rank, width)
    return np.column_stack([np.where(row % 2, width - 1 - column, column), -row]).astype(np.float64)

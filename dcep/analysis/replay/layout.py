"""Places for nodes that have none: those with more contact lie closer. No draw is random."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee, shortest_path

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

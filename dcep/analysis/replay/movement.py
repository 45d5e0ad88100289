"""Where the nodes are: the corners of their paths."""

import numpy as np
import polars as pl

from dcep.archive.runlog import RunLog

_TIME = pl.col("time_ns")


def corners_until(log: RunLog, end_ns: int) -> pl.DataFrame:
    """With the corner that each node is heading for at the end. Two at one time are a jump, in order."""
    corners = log.table("trajectories").sort("node", "time_ns", maintain_order=True)
    return corners.filter((_TIME.shift() <= end_ns).over("node").fill_null(True))


def has_positions(corners: pl.DataFrame) -> bool:
    return corners["x_m"].null_count() < corners.height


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

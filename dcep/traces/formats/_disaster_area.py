"""BonnMotion's DisasterArea model has a layout of its own: a value per line, and `t x y [z] status`."""

import numpy as np

from dcep.core.movement import Floats
from dcep.traces.formats.base import Samples

_UNCHANGED, _ON, _OFF = 0, 1, 2  # the node's radio


def fits(values: Floats, width: int) -> bool:
    """Each node's waypoints start at time 0. The last waypoint may be incomplete."""
    times, statuses = values[::width], values[width - 1 :: width]
    in_order = (np.diff(times) >= 0) | (times[1:] == 0)
    return bool(times[0] == 0 and in_order.all() and np.isin(statuses, (_UNCHANGED, _ON, _OFF)).all())


def samples(values: Floats, dimensions: int | None) -> Samples:
    """A node is absent while its radio is off. Raises ValueError."""
    widths = [2 + count for count in ([dimensions] if dimensions else [2, 3]) if fits(values, 2 + count)]
    widths = [width for width in widths if len(values) % width == 0]
    if not widths:
        raise ValueError("expected DisasterArea's waypoints 't x y [z] status', each node's from 0 s")
    if len(widths) > 1:
        raise ValueError("the numbers fit both 2D and 3D; set the option dimensions to 2 or 3")
    time_s, x, y, *_, status = values.reshape(-1, widths[0]).T
    first = (time_s == 0) & (np.diff(time_s, prepend=1) != 0)
    last_change = np.maximum.accumulate(np.where(first | (status != _UNCHANGED), np.arange(len(status)), 0))
    off = status[last_change] == _OFF
    kept = first | ~off | ~np.roll(off, 1)  # a node is still there at the waypoint where it switches off
    node, segment = np.cumsum(first) - 1, np.cumsum(np.roll(off, 1))
    labels = list(map(str, range(node[-1] + 1)))
    return Samples(labels, node[kept], time_s[kept], x[kept], y[kept], segment=segment[kept])

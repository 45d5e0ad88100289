"""San Francisco's taxis, a file each: `latitude longitude occupancy unix-time`, newest first."""

from pathlib import Path

import numpy as np

from dcep.traces.formats import _positions
from dcep.traces.formats._loading import bare_preview
from dcep.traces.formats._samples import sampled_format
from dcep.traces.formats.base import Head, ReadOptions, Samples
from dcep.traces.formats.evidence import mostly, values

_COLUMNS = {"latitude": "1", "longitude": "2", "time": "4", "node": []}


def _recognises(head: Head) -> int:
    if (table := bare_preview(head, 4)) is None or len(table.columns) > 4:
        return 0
    latitude, longitude, occupied, time_s = (values(table, index) for index in range(4))
    rows = (abs(latitude) <= 90) & (abs(longitude) <= 180) & np.isin(occupied, (0, 1)) & (time_s > 1e8)
    # Only the name, or a longitude that cannot be a latitude, tells that the latitude comes first.
    in_this_order = head.path.name.startswith("new_") or mostly(abs(longitude) > 90)
    return 2 * bool(mostly(rows & (time_s < 1e10)) and (latitude != latitude.round()).any() and in_this_order)


def _samples(path: Path, options: ReadOptions) -> Samples:
    read = _positions.samples(path, options.model_copy(update={"columns": _COLUMNS, "coordinates": None}))
    oldest_first = slice(None, None, -1 if read.time_s[0] > read.time_s[-1] else 1)
    time_s, x, y = (each[oldest_first] for each in (read.time_s, read.x, read.y))
    return read._replace(time_s=time_s, x=x, y=y, lone_nodes_stay=False)


FORMAT = sampled_format("cabspotting", _recognises, _samples, "decimal", "missing")

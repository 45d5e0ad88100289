"""Contact intervals as Haggle and other CRAWDAD data sets list them: `a b first last`."""

import re
from pathlib import Path

from dcep.traces.formats._gather import Intervals, is_pair
from dcep.traces.formats._rows import Cells, Preview, Rows, is_number, mostly, rough_value
from dcep.traces.formats.base import ROW_OPTIONS, Format, Head, ReadOptions, Recording

_END = re.compile("end|last|stop|finish|down|to|until|t_?[12e]", re.IGNORECASE)


def _is_interval(cells: Cells) -> bool:
    return (
        len(cells) >= 4
        and is_pair(cells[0], cells[1])
        and all(map(is_number, cells[2:4]))
        and not rough_value(cells[2]) > rough_value(cells[3])
    )


def _recognises(head: Head) -> int:
    preview = Preview.of(head)
    if preview.has_header and not any(map(_END.search, preview.above[3:4])):
        return 0
    rows = preview.rows
    return int(mostly(map(_is_interval, rows)) and 2 * sum(row[:1] == row[1:2] for row in rows) < len(rows))


def _read(path: Path, options: ReadOptions) -> Recording:
    intervals = Intervals()
    with Rows(path, options) as rows:
        for cells in rows.at_least(4, "a b first last"):
            first_s, last_s = rows.seconds(cells[2]), rows.seconds(cells[3])
            if last_s < first_s:
                raise ValueError(f"the contact ends at {cells[3]}, before it starts at {cells[2]}")
            intervals.add(intervals.nodes[cells[0]], intervals.nodes[cells[1]], first_s, last_s)
        return intervals.recording(rows, {})


FORMAT = Format("haggle", _recognises, _read, ROW_OPTIONS)

"""A trace in another format."""

from pathlib import Path

import numpy as np

from dcep.core.movement import Movement, numbered
from dcep.errors import InputError
from dcep.traces.base import CALENDAR_S, Recording
from dcep.traces.formats.native import write_native
from dcep.traces.formats.ns2 import write_ns2


def convert(recording: Recording, path: Path) -> list[str]:
    """To the format that `path` ends in. Gives warnings about what had to change."""
    if path.is_dir():
        raise InputError(f"--out {path}: is a folder")
    if path.suffix.lower() == ".parquet":
        write_native(recording, path)
        return []
    if path.suffix.lower() not in (".ns2", ".ns_movements", ".tcl"):
        raise InputError(
            f"--out {path}: expected a name that ends in .parquet, or in .ns2, .ns_movements or .tcl"
        )
    movement, warnings = recording.content, []
    if not isinstance(movement, Movement):
        raise InputError(f"--out {path}: ns-2 needs positions, and this trace has none")
    if not 0 <= recording.start_s <= CALENDAR_S:
        movement = Movement(movement.labels, movement.offsets, movement.corners - (recording.start_s, 0, 0))
        warnings.append(f"time 0 in {path} is {recording.start_s:.15g} s in the trace")
    if movement.labels != numbered(movement.nodes):
        warnings.append(f"nodes are numbered from 0, as ns-3 needs; comments in {path} give their labels")
    if np.isnan(movement.corners).any():
        warnings.append("ns-2 has no absent nodes, so they wait a thousand kilometres from any other")
    write_ns2(movement, path)
    return warnings

"""What a run was exposed to, whatever its policy did. Two runs are a fair pair only if this is the same."""

import polars as pl

from dcep.archive.reader import Archive
from dcep.study.sharing.stretches import stretches

CONDITIONS = "conditions"  # the table that stands for the log in a summary

# The columns are fixed, so that the digests of different versions can be compared.
_SOURCES = {
    "movement": ("trajectories", ["node", "time_ns", "x_m", "y_m"]),
    "links": ("links", ["a", "b", "up_ns", "down_ns"]),
    "readings": ("readings", ["time_ns", "node", "stream", "value"]),
    "expected_events": ("expected", ["query_id", "start_ns", "end_ns", "readings"]),
    "sinks": ("queries", ["query_id", "sink"]),
    "raised_events": ("publications", ["time_ns", "producer", "subject", "content"]),
    "due_deliveries": ("due", ["publication_id", "subscription_id"]),
}
_LENGTH = 16


def conditions(archive: Archive) -> pl.DataFrame:
    """A row of short digests per run."""
    if archive.left_out and CONDITIONS in archive.names:
        return archive.summary(CONDITIONS)
    frame = archive.summary("runs").select("run_id")
    for name, (table, columns) in _SOURCES.items():
        if table in archive.names:
            digests = {run.run_id: run.digest[:_LENGTH] for run in stretches(archive, table, columns)}
            values = [digests.get(run_id, "") for run_id in frame["run_id"]]
            frame = frame.with_columns(pl.Series(name, values, pl.String))
    return frame

"""A study's missed events, counted by cause."""

from collections import ChainMap, Counter, defaultdict
from functools import partial
from typing import Any

import polars as pl

from dcep.analysis.applications import APPLICATION, FIRST, is_mixed
from dcep.analysis.explanation.misses import missed
from dcep.analysis.results import Results
from dcep.analysis.tables import write_csv
from dcep.archive.reader import Archive
from dcep.archive.runlog import run_logs
from dcep.archive.schema import LOSSES
from dcep.core.processes import in_processes

SECTION = "What went wrong"  # of a report
BATCH_RUNS = 250
BATCH_ROWS = 400_000  # of messages and readings, roughly
LEAST_BATCHES = 4  # that are worth starting a process for

SCHEMA = {"run_id": pl.String, "cause": pl.String, "root_cause": pl.String, "missed": pl.Int64}


def write_losses(results: Results, cores: int = 1) -> None:
    write_csv(results.folder / LOSSES, _counted(results, cores))


def _counted(results: Results, cores: int = 1) -> pl.DataFrame:
    """Of the runs under the study's own assumptions. Their application is named if some run has several."""
    batches = _batches(results)
    count = max(1, min(cores, len(batches) // LEAST_BATCHES))
    work = partial(_rows, Archive(results.source) if count > 1 else results)  # its answers do not pickle
    by_run = ChainMap(*in_processes(work, [batches[first::count] for first in range(count)]))
    rows = [row for batch in batches for id in batch["run_id"] for row in by_run[id]]
    losses = pl.DataFrame(rows, SCHEMA | {APPLICATION: pl.String}, orient="row")
    return losses if is_mixed(results.finished()).any() else losses.select(*SCHEMA)


def _rows(archive: Archive, batches: list[pl.DataFrame]) -> dict[str, list[tuple[Any, ...]]]:
    """By run."""
    rows = {}
    for log in run_logs(archive, batches):
        counts = sorted(Counter(missed(log).select(APPLICATION, "cause", "root_cause").iter_rows()).items())
        rows[log.run_id] = [(log.run_id, *causes, count, name) for (name, *causes), count in counts]
    return rows


def _batches(results: Results) -> list[pl.DataFrame]:
    """Neighbours in the archive. Those that need no explaining count too, as they lie between the others."""
    sizes = results.table("metrics").select("run_id", size=pl.sum_horizontal("overhead_messages", "readings"))
    finished = results.finished()
    lossy = finished.filter((pl.col("true_positives") < pl.col("expected")) | is_mixed(finished))
    runs = results.table("runs").select("run_id", "config").join(sizes, on="run_id", maintain_order="left")
    batch = (pl.col("size") + BATCH_ROWS // BATCH_RUNS).cum_sum() // BATCH_ROWS
    return (
        runs.with_columns(batch=batch)
        .filter(pl.col("run_id").is_in(lossy["run_id"].implode()))
        .collect()
        .partition_by("batch")
    )


class Losses:
    def __init__(self, results: Results) -> None:
        stored = results.path(LOSSES).exists()  # a single run has no such file
        counts = results.csv(LOSSES, schema_overrides=SCHEMA) if stored else _counted(results)
        self._counts = counts.rows_by_key("run_id", named=True)

    def of(self, run_id: str, application: str) -> list[dict[str, Any]]:
        """A run's rows of the table."""
        rows = self._counts.get(run_id, ())
        return [row for row in rows if row.get(APPLICATION, application) == application]

    def shares(self, runs: pl.DataFrame, by: str) -> dict[str, float] | None:
        """By `cause` or `root_cause`, the largest first. None if some run's misses were not explained.

        Each is a mean over the runs, so that they and the mean delivery ratio add up to 1.
        """
        due = runs.filter(pl.col("expected") > 0).select("run_id", FIRST, "expected", "true_positives")
        shares = defaultdict[str, float](float)
        for id, application, expected, notified in due.iter_rows():
            own = self.of(id, application)
            if notified < expected and not own:
                return None
            for row in own:
                shares[row[by]] += row["missed"] / expected / len(due)
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

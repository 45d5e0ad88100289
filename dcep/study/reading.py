"""Reads results in the words of overrides: `dcep.read`, `dcep.summarise`, and one run with its log."""

import difflib
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from dcep.analysis.metrics.base import Metric
from dcep.analysis.reading import means, read_table
from dcep.analysis.selection import NOT_KEYS, Criteria, RunSet
from dcep.analysis.spec import BASELINE
from dcep.archive.migration import changed_defaults
from dcep.archive.reader import Archive, readable
from dcep.archive.runlog import RunLog
from dcep.archive.schema import MESSAGES
from dcep.errors import InputError
from dcep.study.options import GROUPS, has_key, value_at
from dcep.study.overrides import parse_override, repeating_command

SHOWN = 5


def read(
    archive: str | PathLike[str],
    table: str = "metrics",
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
) -> pl.LazyFrame:
    """A table of an archive's folder or zip, with the keys of its run beside each row.

    `where` takes runs by items like "scenario.nodes=25,35". Of a study that was also run under other
    assumptions, only those of `variant` are read; None reads them all.
    """
    with readable(archive):
        return read_table(RunSet(Archive(Path(archive)), sweep, variant).where(criteria(where)), table)


def summarise(
    archive: str | PathLike[str],
    metrics: Sequence[str | Metric | type[Metric]] = (),
    *,
    where: Sequence[str] = (),
    sweep: str | None = None,
    variant: str | None = BASELINE,
    query_id: int | None = None,
    application: str | None = None,
    wide: bool = False,
) -> pl.DataFrame:
    """Means over seeds with 95 % intervals, and over nothing else: a row per config and metric.

    Runs are chosen as by `read`. Their metrics are of all their queries together, or of `query_id` alone.
    Of several applications, `application` chooses "continuous", "ranges" or "proximity"; that takes the log.
    If any is an oracle's, the column `oracle` says which. If `wide`, each metric is a column of rounded text
    instead, and an oracle is marked in its name. A cost that came with too little delivery gets a dagger,
    or else has `underdelivers` set.
    """
    with readable(archive):
        selection = RunSet(Archive(Path(archive)), sweep, variant, query_id, application).where(
            criteria(where)
        )
        return means(selection, [metrics] if isinstance(metrics, str) else metrics, wide)


def criteria(words: Sequence[str]) -> Criteria:
    """Each of the form KEY=VALUE,... Unlike an override, none replaces an earlier one."""
    return list(map(parse_override, [words] if isinstance(words, str) else words))


def logged_run(archive: Archive, run_id: str | None) -> RunLog:
    """The start of an id will do, and so will none if there is one run."""
    runs = archive.summary("runs")
    if MESSAGES not in archive.manifest["tables"]:
        raise InputError(f"{archive.source}: has no message rows, as this kind of study keeps no log")
    log = RunLog(archive, runs.row(_index(archive, runs["run_id"].to_list(), run_id), named=True))
    if MESSAGES in archive.left_out or not log.has_messages:
        why = "was packed as a summary" if MESSAGES in archive.left_out else "was run with log.level=metrics"
        raise InputError(
            f"{archive.source}: has no message rows, as it {why}. "
            f"This regenerates the run with them:\n  {regenerating_command(log)}"
        )
    return log


def _index(archive: Archive, ids: Sequence[str], wanted: str | None) -> int:
    start = (wanted or "").strip().lower()
    fitting = [start] if start in ids else [id for id in ids if id.startswith(start)]
    if len(fitting) == 1:
        return ids.index(fitting[0])
    if not start:
        problem = (
            f"has {len(ids):,} runs, so name one (`dcep table ARCHIVE runs` has their keys); the first are"
        )
    elif fitting:
        problem = f"has {len(fitting):,} runs whose ids start with {start}, among them"
    else:
        problem = f"has no run {start[:80]!r}; the nearest are"
        fitting = difflib.get_close_matches(start[:80], ids, SHOWN, cutoff=0)
    raise InputError(f"{archive.source}: {problem} {', '.join(fitting[:SHOWN])}")


def regenerating_command(log: RunLog) -> str:
    if "scenario" not in log.config:
        return "make reproduce STUDY=scalability"  # its chains of brokers are no runs of `dcep run`
    return repeating_command(log.run_id, repeating_values(log))


def repeating_values(log: RunLog) -> dict[str, Any]:
    """The keys that were overridden, pinned or had another default, with their values in the config."""
    archive, point = log.archive, {}
    pins = archive.description().get("pins", ())
    unlisted = [*changed_defaults(archive.version), *(str(pin).partition("=")[0] for pin in pins)]
    names = {key: part.get("name") for key in unlisted if isinstance(part := log.config.get(key), dict)}
    for key, listed in (dict.fromkeys(unlisted) | names | dict(log.row)).items():
        if key in GROUPS:
            if listed not in (None, "custom"):
                point[key] = listed
        elif (
            key not in (*NOT_KEYS, "query.text")
            and key.partition(".")[0] != "log"
            and has_key(log.config, key)
        ):
            point[key] = math.inf if (value := value_at(log.config, key)) == "inf" else value
    if log.row.get("query") == "custom" and isinstance(query := log.config.get("query"), dict):
        # The option whose text was replaced is not recorded, and may have set other keys.
        point |= {"query": "generated"} if "selectivity" in query else {}
        point |= {
            f"query.{key}": value for key, value in query.items() if key != "name" and value is not None
        }
    return point

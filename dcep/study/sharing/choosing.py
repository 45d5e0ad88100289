"""Finds the run that a user means, and tells how to make it again with its whole log."""

import difflib
import math
from collections.abc import Sequence
from typing import Any

from dcep.archive.migration import changed_defaults
from dcep.archive.reader import Archive
from dcep.archive.runlog import RunLog
from dcep.archive.schema import MESSAGES, STUDY
from dcep.errors import InputError
from dcep.study.failures import repeating_command
from dcep.study.options import GROUPS
from dcep.study.sharing.configs import NOT_KEYS

SHOWN = 5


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
    """It sets the keys that were overridden, pinned or had another default, to their values in the config."""
    if "scenario" not in log.config:
        return "make reproduce STUDY=scalability"  # its chains of brokers are no runs of `dcep run`
    archive, point = log.archive, {}
    pins = archive.json(STUDY).get("pins", ()) if archive.path(STUDY).exists() else ()
    unlisted = [*changed_defaults(archive.version), *(str(pin).partition("=")[0] for pin in pins)]
    names = {key: part.get("name") for key in unlisted if isinstance(part := log.config.get(key), dict)}
    for key, listed in (dict.fromkeys(unlisted) | names | dict(log.row)).items():
        if key in GROUPS:
            if listed not in (None, "custom"):
                point[key] = listed
        elif key not in NOT_KEYS and key.partition(".")[0] != "log" and key != "query.text":
            *path, last = key.split(".")
            holder: Any = log.config
            for part in path:
                holder = holder.get(part) if isinstance(holder, dict) else None
            if isinstance(holder, dict) and last in holder:
                point[key] = math.inf if holder[last] == "inf" else holder[last]
    if log.row.get("query") == "custom" and isinstance(query := log.config.get("query"), dict):
        # The option whose text was replaced is not recorded, and may have set other keys.
        point |= {"query": "generated"} if "selectivity" in query else {}
        point |= {
            f"query.{key}": value for key, value in query.items() if key != "name" and value is not None
        }
    return repeating_command(log.run_id, point)

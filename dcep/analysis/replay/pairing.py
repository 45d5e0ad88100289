"""Two runs side by side: finding the second, and saying how they differ."""

from typing import Any

import polars as pl

from dcep.analysis.pairing import OF_POLICIES
from dcep.analysis.replay.world import corners_until, has_positions, links_until
from dcep.analysis.selection import differing, flat, outermost
from dcep.analysis.wording import text_of
from dcep.archive.reader import Archive
from dcep.archive.runlog import RunLog
from dcep.errors import InputError


def policies(archive: Archive) -> list[str]:
    runs = archive.summary("runs")
    return (
        runs["placement"].cast(pl.String).drop_nulls().unique().sort().to_list()
        if "placement" in runs
        else []
    )


def counterpart(archive: Archive, log: RunLog, policy: str) -> str:
    """The id of the other run that has this policy, and differs from `log` in nothing else.

    Failing that, it may also differ in what a policy chooses for itself.
    """
    runs = archive.summary("runs").filter(pl.col("placement") == policy, pl.col("run_id") != log.run_id)
    gaps = {
        run["run_id"]: set(differences(log.config, archive.config(run))) - {"placement"}
        for run in runs.iter_rows(named=True)
    }
    found = [id for id in gaps if not gaps[id]] or [id for id in gaps if gaps[id] <= {*OF_POLICIES}]
    if len(found) == 1:
        return str(found[0])
    problem = f"{len(found)} runs of {policy} differ" if found else f"no other run of {policy} differs"
    such_as = f", such as {', '.join(found[:5])}" if found else ""
    raise InputError(
        f"{archive.source}: {problem} from {log.run_id} in placement alone; give a run id{such_as}"
    )


def differences(one: dict[str, Any], other: dict[str, Any]) -> list[str]:
    """The keys whose values differ. A group stands for all its keys if another option was chosen."""
    keys = ["placement" if key.startswith("placement.") else key for key in differing(flat(one), flat(other))]
    return sorted(set(outermost(keys)))


def setting(config: dict[str, Any], key: str) -> str:
    value = flat(config).get(key)
    return f"{key}={'null' if value is None else text_of(value)}"


def mismatch(one: RunLog, other: RunLog, end_ns: int) -> str | None:
    """Why the two are no fair pair up to then, if they are not."""
    corners = corners_until(one, end_ns)
    same_nodes = one.table("nodes")["label"].equals(other.table("nodes")["label"])
    if not (same_nodes and corners.equals(corners_until(other, end_ns))):
        differing = "movement"
    elif not links_until(one, end_ns).equals(links_until(other, end_ns)):
        differing = "links" if has_positions(corners) else "contacts"
    else:
        return None
    return f"The two runs differ in their {differing}, so they are no paired comparison of policies."


# What decides which events are expected, and which is which.
_GROUND_TRUTH = {
    "queries": ("query_id", "text"),
    "readings": ("reading_id", "time_ns", "node", "stream", "value"),
    "expected": ("query_id", "expected_id", "start_ns", "end_ns", "readings"),
    "publications": ("publication_id", "time_ns", "producer", "subject"),
    "subscriptions": ("subscription_id", "node", "subject"),
}


def expect_the_same(one: RunLog, other: RunLog) -> bool:
    """Whether an event's key names the same event in both. Under another seed, it names another."""
    return all(
        one.table(name).select(columns).equals(other.table(name).select(columns))
        for name, columns in _GROUND_TRUTH.items()
    )

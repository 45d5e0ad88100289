"""What runs waited for in vain: a silent input, or a route that their policy needed."""

import polars as pl

from dcep.archive.reader import Archive
from dcep.core.units import SECOND

STAYED = "found no route in time, so operators stayed on the node that they had reached"

_OPERATOR = ["run_id", "query_id", "operator_id"]


def stalls(archive: Archive, runs: pl.DataFrame) -> dict[str, str]:
    """By run. Silence spreads downstream, so it names the input that fell silent first."""
    if "stalls" not in archive.names:
        return {}
    rows = archive.table("stalls").filter(pl.col("run_id").is_in(runs["run_id"].implode()))
    texts = archive.table("operators").select(*_OPERATOR, "text")
    held = rows.unique([*_OPERATOR, "replica"]).group_by("run_id").agg(held=pl.col("events").sum())
    first = (
        rows.sort("progress_ns", *_OPERATOR, "replica", "input_id")
        .unique("run_id", keep="first")
        .join(held, "run_id")
        .join(texts, _OPERATOR)
        .join(texts.rename({"operator_id": "input_id"}), [*_OPERATOR[:2], "input_id"], "left")
        .sort("run_id")
        .select("run_id", "held", "operator_id", "text", "input_id", "text_right", "progress_ns")
    )
    return {run_id: _worded(*rest) for run_id, *rest in first.collect().iter_rows()}


def stays(archive: Archive, runs: pl.DataFrame) -> dict[str, int]:
    """By policy: the runs in which it did not decide, and operators stayed where they were."""
    if "plans" not in archive.names:
        return {}
    stayed = archive.table("plans").filter(outcome="stayed").select("run_id").collect()
    return dict(runs.join(stayed, "run_id", "semi").group_by("placement").len().sort("placement").iter_rows())


def _worded(
    held: int, id: int, text: str, input: int | None, silent: str | None, progress_ns: int | None
) -> str:
    what = "its source" if silent is None else f"its input #{input}, `{silent}`"
    since = "never spoke" if progress_ns is None else f"is silent from {progress_ns / SECOND:.1f} s on"
    return f"{held:,} event{'s' * (held > 1)} still held: #{id}, `{text}`, waits for {what}, which {since}"

"""The messages that a page shows, and totals over all of them."""

from collections.abc import Collection

import polars as pl

from dcep.analysis.explanation.steps import PAUSE_NS
from dcep.analysis.replay.thinning import Limits, lot
from dcep.archive.runlog import RunLog

BINS = 400  # of the timeline
_TABLES = ("messages", "receptions", "carried")
_ID, _TIME = pl.col("message_id"), pl.col("time_ns")
_LOST = ~pl.col("outcome").is_in(["delivered", "in_flight", "unheard"])


def affordable_share(log: RunLog, limits: Limits) -> float:
    rows: int = sum(log.scan(table).select(pl.len()).collect().item() for table in _TABLES)
    return min(1.0, limits.traffic / max(rows, 1))


def _chosen(share: float, pinned: Collection[int]) -> pl.Expr:
    return (lot(_ID) < share) | _ID.is_in(list(pinned))


def _with_steps(hops: pl.DataFrame) -> pl.DataFrame:
    """Numbers the hops that follow each other at once, for the page to move one dot along them."""
    follows = (
        (_ID.shift() == _ID)
        & (pl.col("receiver").shift() == pl.col("sender"))
        & (_TIME - pl.col("end_ns").shift() < PAUSE_NS)
    )
    return (
        hops.sort("message_id", "time_ns", "hop", maintain_order=True)
        .with_columns(leg=(~follows).fill_null(True).cum_sum())
        .with_columns(step=pl.int_range(pl.len()).over("leg"), steps=pl.len().over("leg"))
    )


def _bundles(log: RunLog, chosen: pl.Expr) -> pl.DataFrame:
    """By copy of a message with several events: how many."""
    sizes = log.scan("bundles").group_by("original_id").len("bundled").filter(pl.col("bundled") > 1)
    copies = log.scan("contents").filter(chosen).join(sizes, "original_id")
    return copies.select("message_id", "bundled").unique("message_id").collect(engine="streaming")


def _cargo(log: RunLog, carried: pl.DataFrame) -> pl.DataFrame:
    """By carried message with events in it: their ids, and the streams or operators that they are from."""
    copies = log.scan("contents").filter(_ID.is_in(carried["message_id"].unique().implode()))
    bundles = log.scan("bundles").rename({"event_id": "bundled_id"})
    events = copies.join(bundles, "original_id", "left").select(_ID, id=pl.coalesce("event_id", "bundled_id"))
    makers = [
        log.scan("readings").select(id="reading_id", maker="stream " + pl.col("stream")),
        log.scan("events").select(id="event_id", maker=pl.format("operator {}", "operator_id")),
    ]
    made = events.join(pl.concat(makers), "id").group_by(_ID)
    named = pl.col("maker").unique().sort().str.join(" and ")
    return made.agg(events=pl.col("id").sort(), makers=named).collect()


def traffic(log: RunLog, share: float, pinned: Collection[int], notes: list[str]) -> dict[str, pl.DataFrame]:
    """`share` of the messages, each with all its rows, and the `pinned` ones too."""
    chosen = _chosen(share, pinned)
    hops, receptions, carried = (
        log.scan(name).filter(chosen).collect(engine="streaming") for name in _TABLES
    )
    if share < 1:
        logged = log.scan("messages").select(pl.len()).collect().item()
        notes.append(
            f"About {100 * share:.2g}% of the messages are shown ({hops.height:,} of {logged:,} hops), each "
            "whole, with those that the misses point to. Totals and the timeline's traffic count all."
        )
    keys, links = (
        ["message_id", "hop", "time_ns", "sender"],
        log.scan("hop_links").filter(chosen, link="cellular"),
    )
    hops = hops.join(links.collect(engine="streaming").unique(), keys, "left", maintain_order="left")
    hops = hops.join(_bundles(log, chosen), "message_id", "left", maintain_order="left")
    about = hops.unique("message_id", keep="first").select("message_id", "kind", "query_id", "sender")
    return {
        "hops": _with_steps(hops).select(
            *("time_ns", "end_ns", "message_id", "kind", "query_id", "sender", "receiver", "step", "steps"),
            broadcast=pl.col("destination").is_null() & pl.col("receiver").is_null(),
            sent=pl.col("attempts") > 0,
            lost=_LOST,
            cellular=pl.col("link").is_not_null(),
            bundled=pl.col("bundled").fill_null(0),
        ),
        "receptions": receptions.join(about, "message_id", maintain_order="left").with_columns(end_ns=_TIME),
        "carried": carried.join(about.drop("sender"), "message_id", "left", maintain_order="left")
        .join(_cargo(log, carried), "message_id", "left", maintain_order="left")
        .with_columns(end_ns=pl.when(pl.col("cause") != "still_held").then("end_ns")),
    }


def totals(log: RunLog, clock_ns: int) -> dict[str, pl.DataFrame]:
    """Of every logged hop: by kind, and by kind and bin of a timeline that is `clock_ns` long."""
    bin = (_TIME // max(1, -(-clock_ns // BINS))).clip(0, BINS - 1)
    counts = {"hops": pl.len(), "sent": (pl.col("attempts") > 0).sum(), "lost": _LOST.sum()}
    bins = log.scan("messages").group_by("kind", bin=bin).agg(**counts).collect(engine="streaming")
    return {
        "bins": bins.drop("sent").sort("kind", "bin"),
        "kinds": bins.group_by("kind").agg(pl.col(*counts).cast(pl.Int64).sum()).sort("kind"),
    }

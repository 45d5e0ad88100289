"""The expected events that a page lists, delivered or missed, and as many stories as it has room for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import Loss
from dcep.analysis.explanation.misses import losses
from dcep.analysis.explanation.steps import Narrator, Step, endings
from dcep.analysis.explanation.stories import ProximityStories, QueryStories, narrowed
from dcep.analysis.replay.thinning import Limits, lot, spread
from dcep.analysis.replay.world import ferries
from dcep.archive.runlog import RunLog
from dcep.core.garbage import without_cycle_collection
from dcep.core.ids import union
from dcep.errors import InputError

_KEY, _MISSED = pl.col("key"), pl.col("delivered_ns").is_null()
_STEP: dict[str, pl.DataType] = {
    **dict.fromkeys(("time_ns", "end_ns"), pl.Int64()),
    **{"kind": pl.String(), "way": pl.List(pl.Int64), "text": pl.String()},
}


class Listing(NamedTuple):
    every: pl.DataFrame  # event of the run, in order of time
    listed: pl.DataFrame
    losses: dict[str, Loss]  # of the listed ones

    @property
    def blamed_messages(self) -> list[int]:
        chains = (loss.chain for loss in self.losses.values())
        return [each.message_id for chain in chains for each in chain if each.message_id is not None]


def _expected(log: RunLog, lost: dict[str, Loss]) -> pl.DataFrame:
    """With each one's first notification or delivery."""
    of_query, of_subscriber = ["query_id", "expected_id"], ["publication_id", "subscription_id"]
    notified = log.table("notifications").sort("time_ns", "event_id").unique(of_query, keep="first")
    notified = notified.select(*of_query, "event_id", delivered_ns="time_ns")
    queried = (
        log.table("expected")
        .join(log.table("queries").select("query_id", node="sink"), "query_id", maintain_order="left")
        .join(notified, of_query, "left", maintain_order="left")
        .select(
            *("query_id", "expected_id", "range_id", "node", "event_id", "delivered_ns"),
            key=pl.format("{}:{}", *of_query),
            due_ns="end_ns",
        )
    )
    delivered = (
        log.table("deliveries")
        .filter(verdict="true")
        .group_by(of_subscriber)
        .agg(delivered_ns=pl.min("time_ns"))
    )
    published = (
        log.table("due")
        .join(
            log.table("publications").select("publication_id", due_ns="time_ns"),
            "publication_id",
            maintain_order="left",
        )
        .join(
            log.table("subscriptions").select("subscription_id", "node"),
            "subscription_id",
            maintain_order="left",
        )
        .join(delivered, of_subscriber, "left", maintain_order="left")
        .select("publication_id", "node", "delivered_ns", "due_ns", key=pl.format("p{}:{}", *of_subscriber))
    )
    causes = pl.DataFrame(
        [(key, loss.cause.value, loss.cause.phrase) for key, loss in lost.items()],
        dict.fromkeys(("key", "cause", "phrase"), pl.String),
        orient="row",
    )
    events = pl.concat([queried, published], how="diagonal").join(
        causes, "key", "left", maintain_order="left"
    )
    return events.sort("due_ns", maintain_order=True)


def listings(logs: Sequence[RunLog], twins: bool, limits: Limits, wanted: Sequence[str]) -> list[Listing]:
    """Twins list the same events, so that each can be looked up in the other."""
    lost = list(map(losses, logs))
    every = list(map(_expected, logs, lost))
    for key in wanted:
        if not any(key in events["key"] for events in every):
            known = every[0]["key"]
            such_as = f"such as {known[0]} or {known[-1]}" if len(known) else "but the run expects none"
            raise InputError(f"--event {key}: expected an expected event, {such_as}")
    picks = [
        pl.concat(
            spread(rows, limits.marks, "", [], by="cause")["key"]
            for rows in (events.filter(_MISSED), events.remove(_MISSED))
        )
        for events in every
    ]
    found = []
    for events, own, picked in zip(every, lost, picks, strict=True):
        is_wanted = _KEY.is_in(list(wanted))
        listed = events.filter(_KEY.is_in((pl.concat(picks) if twins else picked).implode()) | is_wanted)
        of_listed = {key: own[key] for key in listed.filter(_MISSED)["key"]}
        found.append(Listing(events, listed.with_columns(wanted=is_wanted), of_listed))
    return found


def _with_readings(log: RunLog, events: pl.DataFrame, most: int) -> pl.DataFrame:
    """The wanted ones, which come first, and as many more as have so many readings together."""
    notified = log.table("notifications").select("query_id", "event_id", notified="readings")
    lists = events.join(
        notified.unique(["query_id", "event_id"]), ["query_id", "event_id"], "left", maintain_order="left"
    ).join(log.table("expected"), ["query_id", "expected_id"], "left", maintain_order="left")
    found, count = list[list[int]](), 0
    for row in lists.iter_rows(named=True):
        if row["query_id"] is None:
            cells = {}
        elif row["event_id"] is None:
            cells = {
                f"expected.{name}": (row["expected_id"], row[name]) for name in ("readings", "stand_ins")
            }
        else:
            cells = {"notifications.readings": (row["event_id"], row["notified"])}
        ids = union(
            log.windows.ids(name, row["query_id"], id) if cell is None else cell
            for name, (id, cell) in cells.items()
        )
        if (count := count + (len(ids) or 1)) > most and not row["wanted"]:
            break
        found.append(list(ids))
    return events.head(len(found)).with_columns(readings=pl.Series(found, dtype=pl.List(pl.Int64)))


def _stories(
    log: RunLog, narrator: Narrator, listing: Listing, limits: Limits
) -> Iterator[tuple[str, list[Step]]]:
    """In an order in which any first ones are spread over the run, until there is no more room."""
    events = listing.listed.sort(~pl.col("wanted"), lot(pl.int_range(pl.len())))
    events = _with_readings(log, events, limits.readings)
    log = narrowed(log, events["readings"].explode().drop_nulls(), events["publication_id"].drop_nulls())
    queries, floods = (
        cache(lambda: QueryStories(log, narrator)),
        cache(lambda: ProximityStories(log, narrator)),
    )
    told = set[Step]()
    for event in events.iter_rows(named=True):
        if len(told) >= limits.steps and not event["wanted"]:
            return
        loss, scope = listing.losses.get(event["key"]), (event["query_id"], event["range_id"])
        if event["query_id"] is None:
            steps = floods().story(
                event["publication_id"], event["node"], event["delivered_ns"], loss.node if loss else None
            )
        elif loss:
            steps = queries().missed(*scope, event["readings"])
        else:
            steps = queries().delivered(*scope, event["event_id"], event["delivered_ns"])
        told.update(steps)
        yield event["key"], steps


def tables(log: RunLog, listing: Listing, limits: Limits, notes: list[str]) -> dict[str, pl.DataFrame]:
    """An event's `story` has the numbers of its steps, which it may share with others."""
    narrator, (every, listed, lost) = Narrator(log, ferries(log)), listing
    with without_cycle_collection():
        stories, ends = dict(_stories(log, narrator, listing, limits)), endings(log, narrator, lost)
        whole = {key: _in_order(stories.get(key, []), ends.get(key, [])) for key in listed["key"]}
        steps = sorted(
            dict.fromkeys(step for story in whole.values() for step in story), key=attrgetter("time_ns")
        )
    for what, which in ("misses", _MISSED), ("detections", ~_MISSED):
        if (shown := listed.filter(which).height) < (total := every.filter(which).height):
            notes.append(f"{shown:,} of {total:,} {what} are shown, spread over the run.")
    if len(stories) < every.height:
        notes.append(f"{len(stories):,} of {every.height:,} events can be followed. --event adds any other.")
    numbers = {step: number for number, step in enumerate(steps)}
    causes = Counter(every.drop_nulls("cause").select("cause", "phrase").iter_rows())
    return {
        "events": listed.select(
            *("key", "query_id", "node", "due_ns", "cause"),
            delay_ns=pl.col("delivered_ns") // 1000 * 1000 - pl.col("due_ns") // 1000 * 1000,
            followed=_KEY.is_in(list(stories)),
            story=pl.Series(
                [_gaps([numbers[step] for step in story]) for story in whole.values()],
                dtype=pl.List(pl.Int64),
            ),
            detail=pl.Series([lost[key].account if key in lost else None for key in whole], dtype=pl.String),
            operator_id=pl.Series(
                [lost[key].operator_id if key in lost else None for key in whole], dtype=pl.Int64
            ),
        ),
        "steps": pl.DataFrame(steps, _STEP, orient="row"),
        "causes": pl.DataFrame(
            [(*cause, count) for cause, count in causes.most_common()],
            {"cause": pl.String, "phrase": pl.String, "misses": pl.Int64},
            orient="row",
        ),
    }


def _in_order(steps: list[Step], ending: list[Step]) -> list[Step]:
    """The hop that failed is told once."""
    failed = {(step.time_ns, step.way[:1]) for step in ending[:-1]}
    kept = (step for step in steps if step.kind != "lost" or (step.time_ns, step.way[:1]) not in failed)
    return sorted(dict.fromkeys([*kept, *ending]), key=attrgetter("time_ns"))


def _gaps(numbers: list[int]) -> list[int]:
    """Which compress better."""
    return [number - before for before, number in zip([0, *numbers], numbers, strict=False)]

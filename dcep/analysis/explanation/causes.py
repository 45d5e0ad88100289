"""The causes that an explanation names. docs/explaining.md says how each is told."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import polars as pl

from dcep.core.units import SECOND


class Cause(StrEnum):
    PARTITION = "partition"
    NO_ROUTE = "no_route"
    MOVED_AWAY = "next_hop_moved_away"
    COLLISIONS = "collisions"
    QUEUE_FULL = "queue_full"
    NODE_DOWN = "node_down"
    UNLOGGED = "lost_in_network"
    TOO_LATE = "too_late"
    SHED = "shed"
    MIGRATION = "state_lost_in_migration"
    CRASH = "state_lost_in_crash"
    PLACED_ANEW = "placed_anew"
    WRONG_MATCH = "consumed_by_wrong_match"
    KNOCK_ON = "knock_on"
    NOT_SUBSCRIBED = "not_subscribed"
    UNSUBSCRIBED = "unsubscribed"
    UNDER_WAY = "still_under_way"
    OTHER_RANGE = "other_range"
    UNDISCOVERED = "undiscovered"
    NOT_RELAYED = "not_relayed"
    LOCATION = "location_error"
    REPLICAS = "replicas"
    UNKNOWN = "unknown"


CAUSES: dict[str, str] = {
    Cause.PARTITION: "a partition",
    Cause.NO_ROUTE: "no route",
    Cause.MOVED_AWAY: "the next hop had moved away",
    Cause.COLLISIONS: "collisions",
    Cause.QUEUE_FULL: "a full queue",
    Cause.NODE_DOWN: "a node was down",
    Cause.UNLOGGED: "lost in the network",
    Cause.TOO_LATE: "too late for the buffer",
    Cause.SHED: "shed",
    Cause.MIGRATION: "state lost in a migration",
    Cause.CRASH: "state lost in a crash",
    Cause.PLACED_ANEW: "the query was placed anew",
    Cause.WRONG_MATCH: "consumed by a wrong match",
    Cause.KNOCK_ON: "unmatched after an earlier loss",
    Cause.NOT_SUBSCRIBED: "not yet subscribed",
    Cause.UNSUBSCRIBED: "no longer subscribed",
    Cause.UNDER_WAY: "still under way at the end",
    Cause.OTHER_RANGE: "answered for another range",
    Cause.UNDISCOVERED: "proximity not discovered",
    Cause.NOT_RELAYED: "not relayed that far",
    Cause.LOCATION: "a node misjudged its position",
    Cause.REPLICAS: "made by several replicas",
    Cause.UNKNOWN: "unknown",
}

OF_OUTCOMES = {
    "no_route": Cause.NO_ROUTE,
    "loop": Cause.NO_ROUTE,
    "ttl_expired": Cause.NO_ROUTE,
    "out_of_range": Cause.MOVED_AWAY,
    "retry_limit": Cause.COLLISIONS,
    "window": Cause.QUEUE_FULL,
    "queue_full": Cause.QUEUE_FULL,
    "queue_expired": Cause.QUEUE_FULL,
    "sender_down": Cause.NODE_DOWN,
    "receiver_down": Cause.NODE_DOWN,
    "in_flight": Cause.UNDER_WAY,
}


class Loss(NamedTuple):
    cause: Cause
    time_ns: int
    node: int | None
    detail: str
    other: int | None = None  # the node that it was to reach
    message_id: int | None = None
    operator_id: int | None = None
    event_id: int | None = None
    behind: "Loss | None" = None  # what set it off

    @property
    def root(self) -> "Loss":
        return self.behind.root if self.behind else self

    def columns(self) -> tuple[str | int | None, ...]:
        """Those of LOSS."""
        story, loss = self.detail, self
        while loss.behind:
            loss = loss.behind
            story += f" Behind that, at {seconds(loss.time_ns)}: {loss.detail[0].lower()}{loss.detail[1:]}"
        ids = self.operator_id, self.event_id, self.message_id
        return self.cause.value, loss.cause.value, self.time_ns, self.node, self.other, *ids, story


LOSS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("cause", "root_cause"), pl.String),
    **dict.fromkeys(("time_ns", "node", "other", "operator_id", "event_id", "message_id"), pl.Int64),
    "detail": pl.String,
}


def seconds(time_ns: int) -> str:
    return f"{time_ns / SECOND:,.3f} s"


def loss_table(rows: Sequence[Sequence[Any]], *keys: str) -> pl.DataFrame:
    """Each row has the keys, and then a loss's columns."""
    return pl.DataFrame(rows, dict.fromkeys(keys, pl.Int64) | LOSS, orient="row")

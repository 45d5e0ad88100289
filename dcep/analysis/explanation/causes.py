"""The causes that an explanation names. docs/explaining.md says how each is told."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple, Self

import polars as pl

from dcep.core.units import SECOND


class Cause(StrEnum):
    phrase: str

    def __new__(cls, name: str, phrase: str) -> Self:
        cause = str.__new__(cls, name)
        cause._value_, cause.phrase = name, phrase
        return cause

    PARTITION = "partition", "a partition"
    NO_ROUTE = "no_route", "no route"
    MOVED_AWAY = "next_hop_moved_away", "the next hop had moved away"
    COLLISIONS = "collisions", "collisions"
    CELLULAR = "cellular_loss", "lost on a cellular link"
    QUEUE_FULL = "queue_full", "a full queue"
    NODE_DOWN = "node_down", "a node was down"
    UNLOGGED = "lost_in_network", "lost in the network"
    TOO_LATE = "too_late", "too late for the buffer"
    GIVEN_UP = "producer_given_up", "its producer had been given up"
    PRODUCER_LEFT = "producer_left", "a producer had left"
    PRODUCER_TO_COME = "producer_to_come", "a producer was yet to come"
    PRODUCER_SILENT = "producer_silent", "a producer was silent"
    SHED = "shed", "shed"
    MIGRATION = "state_lost_in_migration", "state lost in a migration"
    CRASH = "state_lost_in_crash", "state lost in a crash"
    PLACED_ANEW = "placed_anew", "the query was placed anew"
    WRONG_MATCH = "consumed_by_wrong_match", "consumed by a wrong match"
    KNOCK_ON = "knock_on", "unmatched after an earlier loss"
    NOT_SUBSCRIBED = "not_subscribed", "not yet subscribed"
    UNSUBSCRIBED = "unsubscribed", "no longer subscribed"
    UNDER_WAY = "still_under_way", "still under way at the end"
    OTHER_RANGE = "other_range", "answered for another range"
    UNDISCOVERED = "undiscovered", "proximity not discovered"
    NOT_RELAYED = "not_relayed", "not relayed that far"
    LOCATION = "location_error", "a node misjudged its position"
    REPLICAS = "replicas", "made by several replicas"
    UNKNOWN = "unknown", "unknown"


CAUSES = {cause.value: cause.phrase for cause in Cause}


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

    @property
    def chain(self) -> list["Loss"]:
        """Itself first, and its root last."""
        return [self, *(self.behind.chain if self.behind else ())]

    @property
    def account(self) -> str:
        """Its detail, and that of all behind it."""
        return self.detail + "".join(
            f" Behind that, at {seconds(loss.time_ns)}: {loss.detail[0].lower()}{loss.detail[1:]}"
            for loss in self.chain[1:]
        )

    def columns(self) -> tuple[str | int | None, ...]:
        """Those of LOSS."""
        ids = self.operator_id, self.event_id, self.message_id
        return (
            self.cause.value,
            self.root.cause.value,
            self.time_ns,
            self.node,
            self.other,
            *ids,
            self.account,
        )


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

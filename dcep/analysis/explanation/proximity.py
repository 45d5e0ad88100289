"""Why a proximity event did not come to a subscriber, and how long it took if it did."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss, loss_table
from dcep.analysis.explanation.topology import Topology
from dcep.analysis.explanation.traces import Hop, failure, records_by
from dcep.archive.runlog import RunLog

_KEYS = ("publication_id", "subscription_id")
_REFUSALS = {
    "undiscovered": (Cause.UNDISCOVERED, "heard it, and did not know of its proximity."),
    "collision": (Cause.UNDISCOVERED, "heard it, and knew only another proximity with the same group id."),
    "not_subscribed": (Cause.UNSUBSCRIBED, "heard it after its subscription had ended."),
    "outside": (Cause.LOCATION, "heard it, and took itself to be outside the proximity."),
    "filtered": (Cause.LOCATION, "heard it, and by its own idea of its position the filter failed."),
    "expired": (Cause.TOO_LATE, "had it only after it had expired."),
    "out_of_order": (Cause.TOO_LATE, "had it only after delivering a later one."),
    "down": (Cause.NODE_DOWN, "went down while it held it."),
}


class ProximityExplanation:
    def __init__(self, log: RunLog, topology: Topology) -> None:
        self._log = log
        self._topology = topology

    @cached_property
    def _publications(self) -> dict[int, dict[str, Any]]:
        rows = self._log.table("publications").select("publication_id", "time_ns", "producer", "sent")
        return rows.rows_by_key("publication_id", named=True, unique=True)

    @cached_property
    def _subscriptions(self) -> dict[int, dict[str, Any]]:
        return self._log.table("subscriptions").rows_by_key("subscription_id", named=True, unique=True)

    @cached_property
    def _undelivered(self) -> pl.DataFrame:
        made = self._log.table("deliveries").filter(verdict="true")
        return self._log.table("due").join(made, on=_KEYS, how="anti", maintain_order="left")

    def _of_missed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(self._undelivered, on="publication_id", how="semi", maintain_order="left")

    @cached_property
    def _broadcasts(self) -> pl.DataFrame:
        events = self._log.table("broadcasts").drop_nulls("publication_id")
        return self._log.table("messages").join(events, on="message_id", maintain_order="left")

    @cached_property
    def _receptions(self) -> pl.DataFrame:
        """Each node's first of each event."""
        sent = self._broadcasts.select("message_id", "publication_id", "hop", "resend", sent_ns="time_ns")
        heard = self._log.table("receptions").join(sent, on="message_id").sort("time_ns", "message_id")
        return heard.unique(["publication_id", "receiver"], keep="first").rename({"receiver": "node"})

    @cached_property
    def _hops(self) -> dict[int, list[Hop]]:
        return records_by(self._of_missed(self._broadcasts), "publication_id", Hop)

    @cached_property
    def _heard_ns(self) -> dict[tuple[int, int], int]:
        rows = self._of_missed(self._receptions).select("publication_id", "node", "time_ns")
        return {(id, node): time_ns for id, node, time_ns in rows.iter_rows()}

    @cached_property
    def _refusals(self) -> dict[tuple[int, int], tuple[int, str]]:
        rows = self._of_missed(self._log.table("refusals")).filter(pl.col("fate") != "repeated")
        return {(id, node): (time_ns, fate) for time_ns, node, id, fate in rows.iter_rows()}

    def raised_ns(self, publication: int) -> int:
        return int(self._publications[publication]["time_ns"])

    def loss_of(self, publication: int, subscription: int) -> Loss:
        topology = self._topology
        event, own = self._publications[publication], self._subscriptions[subscription]
        producer, time_ns, node = event["producer"], event["time_ns"], own["node"]
        name, key = topology.name(node, capital=True), (publication, node)
        if key in self._refusals:
            time_ns, fate = self._refusals[key]
            cause, text = _REFUSALS.get(fate, (Cause.UNKNOWN, "refused it."))
            if fate == "filtered" and own["end_ns"] is not None and own["end_ns"] <= time_ns:
                cause, text = _REFUSALS["not_subscribed"]
            return Loss(cause, time_ns, node, f"{name} {text}")
        if not event["sent"]:
            if topology.is_down(producer, time_ns):
                return Loss(Cause.NODE_DOWN, time_ns, producer, "Its producer was down.")
            return Loss(
                Cause.LOCATION, time_ns, producer, "Its producer took itself to be outside the proximity."
            )
        if key not in self._heard_ns and node != producer:
            return self._unheard(publication, producer, node, time_ns)
        time_ns = self._heard_ns.get(key, time_ns)
        if own["end_ns"] is not None and own["end_ns"] <= time_ns:
            return Loss(Cause.UNSUBSCRIBED, time_ns, node, f"{name} {_REFUSALS['not_subscribed'][1]}")
        if key in self._delivered:
            return Loss(Cause.LOCATION, time_ns, node, f"{name} {_REFUSALS['filtered'][1]}")
        return Loss(Cause.UNDER_WAY, topology.end_ns, node, f"{name} still held it, to put it in order.")

    @cached_property
    def _delivered(self) -> set[tuple[int, int]]:
        """To another subscription on the same node."""
        rows = self._of_missed(self._log.table("deliveries")).select("publication_id", "subscription_id")
        return {(id, self._subscriptions[subscription]["node"]) for id, subscription in rows.iter_rows()}

    def _unheard(self, publication: int, producer: int, node: int, raised_ns: int) -> Loss:
        topology, hops = self._topology, self._hops.get(publication, [])
        for hop in reversed(hops):
            if hop.sender in topology.neighbours(node, hop.end_ns):
                if hop.outcome not in ("delivered", "unheard"):
                    return failure(hop, node, topology)
                sender = topology.name(hop.sender, capital=True)
                detail = f"{sender} sent it in range of {topology.name(node)}, which did not hear it."
                return Loss(Cause.COLLISIONS, hop.end_ns, hop.sender, detail, node, hop.message_id)
        if obstacle := topology.obstacle(producer, node, raised_ns):
            return obstacle
        if hops and hops[-1].outcome not in ("delivered", "unheard"):
            return failure(hops[-1], node, topology)
        detail = f"No neighbour of {topology.name(node)} sent it on."
        return Loss(Cause.NOT_RELAYED, hops[-1].end_ns if hops else raised_ns, node, detail)

    @cached_property
    def _missed_readings(self) -> dict[tuple[str, int], tuple[int, int]]:
        return {
            (self._subscriptions[subscription]["stream"], self.raised_ns(id)): (id, subscription)
            for id, subscription in self._undelivered.iter_rows()
        }

    def of_reading(self, stream: str, time_ns: int) -> Loss | None:
        missed = self._missed_readings.get((stream, time_ns))
        return self.loss_of(*missed) if missed else None

    def losses(self) -> Iterator[tuple[int, int, int, Loss]]:
        """Each after its publication, its subscription, and the time when it was due."""
        for id, subscription in self._undelivered.iter_rows():
            yield id, subscription, self.raised_ns(id), self.loss_of(id, subscription)

    def missed(self) -> pl.DataFrame:
        rows = [(*keys, *loss.columns()) for *keys, loss in self.losses()]
        return loss_table(rows, *_KEYS, "due_ns")

    def false_positives(self) -> pl.DataFrame:
        """The service and the ground truth differ in nothing but what they know of positions."""
        detail = "By the positions that the subscriber or the producer believed, it was due."
        return self._with_verdict("false", Cause.LOCATION, detail)

    def duplicates(self) -> pl.DataFrame:
        return self._with_verdict("duplicate", Cause.UNKNOWN, "The service should deliver an event once.")

    def _with_verdict(self, verdict: str, cause: Cause, detail: str) -> pl.DataFrame:
        nodes = {id: row["node"] for id, row in self._subscriptions.items()}
        made = self._log.table("deliveries").filter(verdict=verdict).select(*_KEYS, "time_ns")
        rows = [(*row, *Loss(cause, row[2], nodes[row[1]], detail).columns()) for row in made.iter_rows()]
        return loss_table(rows, *_KEYS, "notified_ns")

    def delays(self) -> pl.DataFrame:
        """Of the true deliveries. Until a producer's cache sends an event again, it waits to be resent."""
        made = self._log.table("deliveries").filter(verdict="true")
        nodes = self._log.table("subscriptions").select("subscription_id", "node")
        replays = self._broadcasts.filter(hop=0, resend=1).select("publication_id", replayed_ns="time_ns")
        heard = self._receptions.rename({"time_ns": "heard_ns"})
        raised_ns = pl.col("time_ns") - pl.col("delay_ns")
        rows = (
            made.join(nodes, on="subscription_id")
            .join(heard, on=["publication_id", "node"], how="left")
            .with_columns(
                pl.when(pl.col("heard_ns") <= pl.col("time_ns")).then(pl.col("heard_ns", "hop", "resend"))
            )
            .with_columns(pl.col("heard_ns").fill_null(raised_ns))
            .sort("heard_ns")
            .join_asof(
                replays.sort("replayed_ns"),
                left_on="heard_ns",
                right_on="replayed_ns",
                by="publication_id",
                check_sortedness=False,
            )
        )
        left_ns = pl.when(pl.col("resend") == 1).then("replayed_ns").otherwise(raised_ns)
        return rows.select(
            "publication_id",
            "subscription_id",
            "delay_ns",
            hops=(pl.col("hop") + 1).fill_null(0),
            resending_ns=left_ns - raised_ns,
            transit_ns=pl.col("heard_ns") - left_ns,
            buffering_ns=pl.col("time_ns") - pl.col("heard_ns"),
        ).sort("publication_id", "subscription_id")

"""The explanation of a run of proximity events alone."""

import polars as pl

from dcep.analysis.explanation.causes import Cause, Loss, loss_table
from dcep.analysis.explanation.evidence import Evidence

_KEYS = ("publication_id", "subscription_id")


class DeliveryExplanation:
    def __init__(self, evidence: Evidence) -> None:
        self._log = evidence.log
        self._floods = evidence.floods

    def missed(self) -> pl.DataFrame:
        floods = self._floods
        rows = [
            (*key, floods.raised_ns(key[0]), *floods.loss_of(*key).columns())
            for key in floods.missed.iter_rows()
        ]
        return loss_table(rows, *_KEYS, "due_ns")

    def false_positives(self) -> pl.DataFrame:
        """The service and the ground truth differ in nothing but what they know of positions."""
        detail = "By the positions that the subscriber or the producer believed, it was due."
        return self._with_verdict("false", Cause.LOCATION, detail)

    def duplicates(self) -> pl.DataFrame:
        return self._with_verdict("duplicate", Cause.UNKNOWN, "The service should deliver an event once.")

    def _with_verdict(self, verdict: str, cause: Cause, detail: str) -> pl.DataFrame:
        nodes = dict(self._log.table("subscriptions").select("subscription_id", "node").iter_rows())
        made = self._log.table("deliveries").filter(verdict=verdict).select(*_KEYS, "time_ns")
        rows = [(*row, *Loss(cause, row[2], nodes[row[1]], detail).columns()) for row in made.iter_rows()]
        return loss_table(rows, *_KEYS, "notified_ns")

    def delays(self) -> pl.DataFrame:
        return self._floods.delays()

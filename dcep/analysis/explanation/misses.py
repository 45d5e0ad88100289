"""Explains a run of whichever sort."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.deliveries import DeliveryExplanation
from dcep.analysis.explanation.evidence import Evidence
from dcep.analysis.explanation.queries import QueryExplanation
from dcep.archive.reader import readable
from dcep.archive.runlog import RunLog
from dcep.core.garbage import without_cycle_collection
from dcep.errors import InputError

_KEYS = ("query_id", "expected_id", "publication_id", "subscription_id")


class Explanation(NamedTuple):
    missed: pl.DataFrame
    false_positives: pl.DataFrame
    duplicates: pl.DataFrame
    delays: pl.DataFrame


def explain(log: RunLog) -> Explanation:
    with _consistent(log), without_cycle_collection():
        of = _of_its_sort(log)
        return Explanation(of.missed(), of.false_positives(), of.duplicates(), of.delays())


def missed(log: RunLog) -> pl.DataFrame:
    """With the keys of every sort of run."""
    with _consistent(log), without_cycle_collection():
        rows = _of_its_sort(log).missed()
    return rows.with_columns(pl.lit(None, pl.Int64).alias(key) for key in _KEYS if key not in rows)


def _of_its_sort(log: RunLog) -> QueryExplanation | DeliveryExplanation:
    return (QueryExplanation if log.table("queries").height else DeliveryExplanation)(Evidence(log))


@contextmanager
def _consistent(log: RunLog) -> Iterator[None]:
    """Rows that name what no other table has come from no run of dcep."""
    try:
        with readable(log.archive.source):
            yield
    except (LookupError, TypeError):
        source = log.archive.source
        raise InputError(
            f"{source}: the tables of run {log.run_id} do not fit together; try `dcep verify`"
        ) from None

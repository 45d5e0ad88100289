"""Explains each application of a run, as tables, as text and as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from dcep.analysis.explanation.causes import CAUSES, seconds
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.proximity import ProximityExplanation
from dcep.analysis.explanation.queries import QueryExplanation
from dcep.archive.reader import readable
from dcep.archive.runlog import RunLog
from dcep.core.garbage import without_cycle_collection
from dcep.core.units import SECOND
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


def _of_its_sort(log: RunLog) -> QueryExplanation | ProximityExplanation:
    index = LogIndex(log)
    return QueryExplanation(index) if log.table("queries").height else index.proximity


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


_TITLES = {"missed": "Missed", "false_positives": "False positives", "duplicates": "Duplicates"}


def as_json(run_id: str, explanation: Explanation) -> str:
    tables = (f'"{name}": {rows.write_json()}' for name, rows in explanation._asdict().items())
    return "{" + ",\n".join([f'"run_id": {json.dumps(run_id)}', *tables]) + "}"


def as_text(explanation: Explanation, examples: int | None) -> Iterator[str]:
    """Lines, with so many examples of each cause, or all."""
    notified = explanation.delays.height
    yield f"{notified:,} of {notified + explanation.missed.height:,} expected events were notified."
    for name, title in _TITLES.items():
        rows = getattr(explanation, name)
        yield ""
        yield f"{title}: {rows.height:,}"
        for own in sorted(rows.partition_by("cause"), key=len, reverse=True):
            yield from _of_one_cause(own, examples)
    if notified:
        yield ""
        yield from _delays(explanation.delays)


def _of_one_cause(rows: pl.DataFrame, examples: int | None) -> Iterator[str]:
    cause = rows.item(0, "cause")
    roots = rows.filter(pl.col("root_cause") != cause).partition_by("root_cause")
    behind = (f"{own.height:,} {own.item(0, 'root_cause')}" for own in sorted(roots, key=len, reverse=True))
    yield f"{rows.height:>8,}  {cause}: {CAUSES[cause]}" + f" (set off by: {', '.join(behind)})" * bool(roots)
    for row in rows.slice(0, examples).iter_rows(named=True):
        keys = (f"{key.removesuffix('_id')} {row[key]}" for key in rows.columns[:2])
        detail = "".join(
            each if each.isprintable() else "?" for each in row["detail"]
        )  # labels come from traces
        yield f"{'':10}- {', '.join(keys)}, at {seconds(row['time_ns'])}: {detail}"


def _delays(delays: pl.DataFrame) -> Iterator[str]:
    whole_ns = sum(delays["delay_ns"])
    yield f"Mean delay along the critical path: {whole_ns / delays.height / SECOND:.6g} s"
    for part, words in PARTS.items():
        if part in delays and (part_ns := sum(delays[part])):
            yield f"{part_ns / delays.height / SECOND:>14.6f} s  {100 * part_ns / whole_ns:5.1f} %  {words}"

"""Explains each application of a run, as tables, as text and as JSON."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import polars as pl

from dcep.analysis.applications import (
    APPLICATION,
    OWN,
    PROXIMITY,
    TITLES,
    Tables,
    applications_of,
)
from dcep.analysis.explanation.causes import CAUSES, Loss, loss_table, seconds
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.index import LogIndex
from dcep.analysis.explanation.own import account_of
from dcep.analysis.explanation.proximity import ProximityExplanation
from dcep.analysis.explanation.queries import QueryExplanation
from dcep.analysis.explanation.topology import Topology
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


class Account(Explanation):
    """Of an own application, of which dcep expects nothing. Its tables are empty."""

    lines: list[str]

    @classmethod
    def of(cls, log: RunLog) -> "Account":
        none = loss_table([])
        account = cls(none, none, none, pl.DataFrame(schema={"delay_ns": pl.Int64}))
        account.lines = list(account_of(log))
        return account


def explain(log: RunLog) -> dict[str, Explanation]:
    """By application."""
    with consistent(log), without_cycle_collection():
        return {
            name: Explanation(of.missed(), of.false_positives(), of.duplicates(), of.delays())
            for name, of in _explainers(log)
        } | ({OWN: Account.of(log)} if log.table("applications").height else {})


def missed(log: RunLog) -> pl.DataFrame:
    """Of all applications, with the keys of all. Floods cannot be followed without their hops."""
    with consistent(log), without_cycle_collection():
        own = {name: of.missed() for name, of in _explainers(log) if log.has_messages or name != PROXIMITY}
    keys = loss_table([], *_KEYS, "due_ns").with_columns(pl.lit("").alias(APPLICATION))
    return pl.concat([keys, *_named(own)], how="diagonal")


def losses(log: RunLog) -> dict[str, Loss]:
    """Of all applications, by the key of the missed event: QUERY:EXPECTED, or pPUBLICATION:SUBSCRIPTION."""
    with consistent(log), without_cycle_collection():
        return {
            f"{'p' * (name == PROXIMITY)}{first}:{second}": loss
            for name, of in _explainers(log)
            for first, second, _, loss in of.losses()
        }


def _named(by_application: dict[str, pl.DataFrame]) -> list[pl.DataFrame]:
    return [rows.with_columns(pl.lit(name).alias(APPLICATION)) for name, rows in by_application.items()]


def _explainers(log: RunLog) -> Iterator[tuple[str, QueryExplanation | ProximityExplanation]]:
    applications = applications_of(log)
    topology = Topology(log)
    proximity = ProximityExplanation(log, topology)
    for name in (name for name in applications.members[APPLICATION].to_list() or [PROXIMITY] if name != OWN):
        own = _with_rows(log, applications.rows_of(name)) if applications.mixed.height else log
        yield name, proximity if name == PROXIMITY else QueryExplanation(LogIndex(own, topology, proximity))


def _with_rows(log: RunLog, tables: Tables) -> RunLog:
    return RunLog(log.archive, log.row, lambda name: tables(name).drop("run_id").collect())


@contextmanager
def consistent(log: RunLog) -> Iterator[None]:
    """Rows that name what no other table has come from no run of dcep."""
    try:
        with readable(log.archive.source):
            yield
    except (LookupError, TypeError):
        source = log.archive.source
        raise InputError(
            f"{source}: the tables of run {log.run_id} do not fit together; try `dcep verify`"
        ) from None


_HEADINGS = {"missed": "Missed", "false_positives": "False positives", "duplicates": "Duplicates"}


def as_json(run_id: str, explanations: dict[str, Explanation]) -> str:
    """Where there are several applications, each entry names its own."""
    tables = [f'"run_id": {json.dumps(run_id)}']
    for table in Explanation._fields:
        own = {name: getattr(each, table) for name, each in explanations.items()}
        rows = pl.concat(_named(own) if len(own) > 1 else own.values(), how="diagonal_relaxed")
        tables.append(f'"{table}": {rows.write_json()}')  # which is far quicker than by way of dicts
    return "{" + ",\n".join(tables) + "}"


def as_text(explanations: dict[str, Explanation], examples: int | None) -> str:
    """With so many examples of each cause, or all."""
    return "\n\n".join(
        f"== {TITLES[name]} ==\n" * (len(explanations) > 1) + "\n".join(_lines(own, examples))
        for name, own in explanations.items()
    )


def _lines(explanation: Explanation, examples: int | None) -> Iterator[str]:
    if isinstance(explanation, Account):
        yield from explanation.lines
        return
    notified = explanation.delays.height
    yield f"{notified:,} of {notified + explanation.missed.height:,} expected events were notified."
    for name, title in _HEADINGS.items():
        rows = getattr(explanation, name)
        yield ""
        yield f"{title}: {rows.height:,}"
        for own in sorted(rows.partition_by("cause"), key=len, reverse=True):
            yield from _of_one_cause(own, examples)
    if notified:
        yield ""
        yield from _delays(explanation.delays, examples)


def _of_one_cause(rows: pl.DataFrame, examples: int | None) -> Iterator[str]:
    cause = rows.item(0, "cause")
    roots = rows.filter(pl.col("root_cause") != cause).partition_by("root_cause")
    behind = (f"{own.height:,} {own.item(0, 'root_cause')}" for own in sorted(roots, key=len, reverse=True))
    yield f"{rows.height:>8,}  {cause}: {CAUSES[cause]}" + f" (set off by: {', '.join(behind)})" * bool(roots)
    for row in rows.slice(0, examples).iter_rows(named=True):
        keys = (f"{key.removesuffix('_id')} {row[key]}" for key in rows.columns[:2])
        yield f"{'':10}- {', '.join(keys)}, at {seconds(row['time_ns'])}: {_printable(row['detail'])}"


def _printable(detail: str) -> str:
    """Labels come from traces."""
    return "".join(each if each.isprintable() else "?" for each in detail)


def _delays(delays: pl.DataFrame, examples: int | None) -> Iterator[str]:
    def share(part_ns: int) -> str:
        return f"{part_ns / delays.height / SECOND:>14.6f} s  {100 * part_ns / whole_ns:5.1f} %"

    whole_ns = sum(delays["delay_ns"])
    yield f"Mean delay along the critical path: {whole_ns / delays.height / SECOND:.6g} s"
    for part, words in PARTS.items():
        if part in delays and (part_ns := sum(delays[part])):
            yield f"{share(part_ns)}  {words}"
    waits = delays.drop_nulls("cause").partition_by("cause") if "awaiting_ns" in delays else []
    if waits:
        yield "Of the time in buffers, waiting for producers:"
    for own in sorted(waits, key=lambda rows: -sum(rows["awaiting_ns"])):
        cause = own.item(0, "cause")
        yield f"{share(sum(own['awaiting_ns']))}  {cause}: {CAUSES[cause]}"
        longest = own.sort("awaiting_ns", descending=True, maintain_order=True)
        for row in longest.unique("producer", keep="first", maintain_order=True)[:examples].iter_rows(
            named=True
        ):
            event = (
                f"query {row['query_id']}, expected {row['expected_id']}, for {seconds(row['awaiting_ns'])}"
            )
            yield f"{'':10}- {event}: {_printable(row['detail'])}"

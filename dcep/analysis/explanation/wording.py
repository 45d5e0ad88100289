"""An explanation as text, and as JSON."""

import json
from collections.abc import Iterator

import polars as pl

from dcep.analysis.explanation.causes import CAUSES, seconds
from dcep.analysis.explanation.delays import PARTS
from dcep.analysis.explanation.misses import Explanation
from dcep.core.units import SECOND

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

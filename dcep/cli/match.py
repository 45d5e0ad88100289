"""`dcep match`"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import QueryText
from dcep.cli._queries import readings_of, tree_of

Match = tuple[float, float, tuple[int, ...]]


def match(
    query: QueryText,
    file: Annotated[Path, typer.Argument(metavar="READINGS", help="A table of time,stream,value,... rows.")],
    options: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OPTION=VALUE ...]", help="What the file leaves open, such as time_unit=ms."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a list of {start_s, end_s, readings}.")
    ] = False,
) -> None:
    """Find a query's matches in a file of readings, with the reference evaluator."""
    from dcep.cep.reference import Evaluator
    from dcep.core.garbage import without_cycle_collection

    tree = tree_of(query)
    readings = readings_of(file, options or [], tree)
    # All are found before any is printed, so that a query that is stopped leaves nothing that looks whole.
    with without_cycle_collection():
        matches = [
            (readings.seconds(event.start_ns), readings.seconds(event.end_ns), event.readings())
            for event in Evaluator(tree, readings.size).matches(readings)
        ]
    sys.stdout.writelines(_json_lines(matches) if as_json else _table_lines(matches))
    print(f"readings: {readings.size:,}, matches: {len(matches):,}", file=sys.stderr)


def _json_lines(matches: list[Match]) -> Iterable[str]:
    yield "["
    for index, (start_s, end_s, rows) in enumerate(matches):
        yield ",\n" if index else "\n"
        yield f' {{"start_s": {start_s!r}, "end_s": {end_s!r}, "readings": {list(rows)}}}'
    yield "\n]\n" if matches else "]\n"


def _table_lines(matches: list[Match]) -> Iterable[str]:
    times = [(f"{start_s:.16g}", f"{end_s:.16g}") for start_s, end_s, _ in matches]
    width = max(len(text) for pair in [("start_s",), *times] for text in pair)
    yield f"{'start_s':>{width}}  {'end_s':>{width}}  readings\n"
    for (start, end), (_, _, rows) in zip(times, matches, strict=True):
        yield f"{start:>{width}}  {end:>{width}}  {' '.join(map(str, rows))}\n"

"""`dcep table`"""

import sys
from typing import Annotated

import typer

from dcep.cli._options import ArchivePath, FormatOption, Metrics, QueryId, TableFormat, Where
from dcep.errors import InputError, warn


def table(
    archive: ArchivePath,
    name: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="Such as claims or losses.")] = None,
    metrics: Metrics = None,
    query_id: QueryId = None,
    where: Where = None,
    sweep: Annotated[str | None, typer.Option(metavar="NAME", help="One of a study's sweeps.")] = None,
    variant: Annotated[str, typer.Option(metavar="NAME", help="A study's set of assumptions.")] = "baseline",
    format: FormatOption = TableFormat.text,
) -> None:
    """Print means over seeds with 95 % intervals, or one of an archive's tables."""
    from dcep.analysis import shortfall
    from dcep.analysis.tables import csv_text, format_table, printable
    from dcep.archive.reader import readable
    from dcep.study.sharing.reading import Runs

    if name and (metrics or query_id is not None):
        raise InputError(
            f"{'--metric' if metrics else '--query-id'}: is for the table of means; leave out TABLE"
        )
    with readable(archive):
        runs = Runs(archive, where or [], sweep, variant)
        rows = (
            runs.table(name)
            if name
            else runs.means(metrics or [], query_id, format != TableFormat.csv).lazy()
        )
        notes = []
        if format == TableFormat.csv:  # piece by piece, as a log can be larger than memory
            print(csv_text(rows.clear().collect()), end="")
            for batch in rows.collect_batches():
                print(csv_text(batch, header=False), end="")
        else:
            print(format_table(rows, format), end="")
            if not name and shortfall.DAGGER in csv_text(rows.collect()):
                notes.append(shortfall.table_note(runs.series))
        sys.stdout.flush()
        warn([printable(caveat) for caveat in (*notes, *runs.caveats())])

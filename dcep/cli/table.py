"""`dcep table`"""

from typing import Annotated

import typer

from dcep.cli._options import ArchivePath, Format, Metrics, TableFormat, Where
from dcep.errors import InputError


def table(
    archive: ArchivePath,
    name: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="Such as claims or messages.")] = None,
    metrics: Metrics = None,
    where: Where = None,
    sweep: Annotated[str | None, typer.Option(metavar="NAME", help="One of a study's sweeps.")] = None,
    variant: Annotated[str, typer.Option(metavar="NAME", help="A study's set of assumptions.")] = "baseline",
    format: TableFormat = Format.text,
) -> None:
    """Print means over seeds with 95 % intervals, or one of an archive's tables."""
    from dcep.analysis.tables import csv_text, format_table
    from dcep.archive.reader import readable
    from dcep.sharing.reading import read, summarise

    if name and metrics:
        raise InputError("--metric: is for the table of means; leave out TABLE")
    with readable(archive):
        if name is None:
            wide = format != Format.csv
            means = summarise(
                archive, metrics or [], where=where or [], sweep=sweep, variant=variant, wide=wide
            )
            rows = means.lazy()
        else:
            rows = read(archive, name, where=where or [], sweep=sweep, variant=variant)
        if format == Format.csv:  # piece by piece, as a log can be larger than memory
            print(csv_text(rows.clear().collect()), end="")
            for batch in rows.collect_batches():
                print(csv_text(batch, header=False), end="")
        else:
            print(format_table(rows, format), end="")

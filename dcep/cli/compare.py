"""`dcep compare`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import FormatOption, Metrics, QueryId, TableFormat, Where
from dcep.errors import InputError, warn


def compare(
    a: Annotated[Path, typer.Argument(metavar="A", help="An archive's folder or zip.")],
    b: Annotated[
        Path | None, typer.Argument(metavar="[B]", help="Another; or A again, with --across.")
    ] = None,
    across: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY[=A_VALUE,B_VALUE]", help="Pair runs that differ in this key."),
    ] = None,
    where: Where = None,
    variant: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Of a study, only this set of assumptions, such as baseline."),
    ] = None,
    metrics: Metrics = None,
    query_id: QueryId = None,
    format: FormatOption = TableFormat.text,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a report.")] = None,
) -> None:
    """Match two archives' runs by config, and give B less A with intervals over their common seeds."""
    from dcep.analysis.tables import format_table, printable
    from dcep.archive.reader import Archive, readable
    from dcep.study.sharing import comparison, comparison_views

    if b is None and not across:
        raise InputError("expected a second archive, or --across KEY to compare within this one")
    if out:
        comparison_views.check_replaceable(out)
    first = Archive(a)
    second = Archive(b) if b and b.resolve() != a.resolve() else first
    with readable(f"{a} or {b}" if b else a):
        found = comparison.compare(first, second, across or [], where or [], metrics or [], query_id, variant)
    if out:
        comparison_views.write_report(found, out)
    if as_json:
        print(json.dumps(comparison_views.as_plain(found), indent=1))
    else:
        if format == TableFormat.text:
            print(comparison_views.heading(found))
        if format != TableFormat.text or found.equal_pairs < found.pairs:
            table = comparison_views.as_frame(found, rounded=format != TableFormat.csv)
            print(format_table(table, format), end="", flush=True)
    warn([printable(warning) for warning in found.warnings])

"""`dcep pack`, `dcep verify`, `dcep compare` and `dcep table`"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import ArchivePath, FormatOption, InputFolders, Metrics, QueryId, TableFormat, Where
from dcep.errors import InputError, warn

_STATUS = {"ok": "ok", "failed": "FAILED", "unchecked": "not checked"}


def pack(
    archive: ArchivePath,
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="Any other name gives a folder.")],
    no_inputs: Annotated[bool, typer.Option("--no-inputs", help="Give only the traces' digests.")] = False,
    no_plug_ins: Annotated[
        bool, typer.Option("--no-plug-ins", help="Give only the digests of the plug-ins' source.")
    ] = False,
    no_figures: Annotated[bool, typer.Option("--no-figures", help="Leave out figures and report.")] = False,
    summary: Annotated[
        bool, typer.Option("--summary", help="Only configs, metrics and claims: no log, traces or figures.")
    ] = False,
    lean: Annotated[
        bool, typer.Option("--lean", help="A summary, less the metrics by query, run digests and timings.")
    ] = False,
    input_folders: InputFolders = None,
) -> None:
    """Put an archive, its traces and its plug-ins into one file, for a peer to verify and compare."""
    from dcep.analysis.tables import printable
    from dcep.analysis.wording import counted
    from dcep.archive.pack import pack
    from dcep.archive.plug_ins import stored_sources
    from dcep.archive.reader import Archive
    from dcep.core.files import size
    from dcep.study.verification.inputs import Inputs

    opened, summary = Archive(archive), summary or lean
    inputs = () if summary or no_inputs else Inputs(opened, input_folders or []).members()
    pack(
        opened,
        out,
        logs=not summary,
        figures=not (summary or no_figures),
        inputs=inputs,
        plug_ins=not no_plug_ins,
        lean=lean,
    )
    for source in [] if no_plug_ins else stored_sources(opened):
        print(
            printable(f"with the source of {source}: {counted(len(source.files), 'file')}"), file=sys.stderr
        )
    print(f"{out}: {size(out) / 1e6:,.2f} MB", file=sys.stderr)


def verify(
    archive: ArchivePath,
    rerun: Annotated[int, typer.Option(min=0, metavar="N", help="Simulate N runs again, at random.")] = 0,
    run_ids: Annotated[
        list[str] | None, typer.Option("--run", metavar="RUN_ID", help="Simulate this run again.")
    ] = None,
    input_folders: InputFolders = None,
    trust: Annotated[
        bool, typer.Option("--trust", help="List its plug-ins' files, and execute them with your rights.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
) -> None:
    """Check an archive's schemas and digests, and recompute its metrics and claims."""
    from dcep.analysis.tables import printable
    from dcep.archive.reader import Archive
    from dcep.study.verification.verify import unlike_this_code, verify

    opened, findings = Archive(archive), []
    for finding in verify(opened, rerun, run_ids or [], input_folders or [], trust):
        findings.append(finding)
        if not as_json:
            detail = "\n    ".join(map(printable, finding.detail.split("\n")))
            print(f"{_STATUS[finding.status]:<13}{finding.check:<13}{detail}", flush=True)
    failed = any(finding.status == "failed" for finding in findings)
    other = unlike_this_code(opened)
    if as_json:
        found = [finding._asdict() for finding in findings]
        print(json.dumps({"passed": not failed, "findings": found, "other_code": other}, indent=1))
    else:
        print(f"{archive}: {'FAILED' if failed else 'no mismatch in what was checked'}", flush=True)
    if other:
        warn([printable(f"the archive was made by other code: {', '.join(other)}")])
    raise typer.Exit(failed)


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
    from dcep.analysis import comparison, comparison_report
    from dcep.analysis.tables import format_table, printable
    from dcep.archive.reader import Archive, readable
    from dcep.study.reading import criteria

    if b is None and not across:
        raise InputError("expected a second archive, or --across KEY to compare within this one")
    if out:
        comparison_report.check_replaceable(out)
    first = Archive(a)
    second = Archive(b) if b and b.resolve() != a.resolve() else first
    keys = [criteria(word)[0] if "=" in word else (word, []) for word in across or []]
    with readable(f"{a} or {b}" if b else a):
        found = comparison.compare(
            first, second, keys, criteria(where or []), metrics or [], query_id, variant
        )
    if out:
        comparison_report.write_report(found, out)
    if as_json:
        print(json.dumps(comparison_report.as_plain(found), indent=1))
    else:
        if format == TableFormat.text:
            print(comparison_report.heading(found))
        if format != TableFormat.text or found.equal_pairs < found.pairs:
            table = comparison_report.as_frame(found, rounded=format != TableFormat.csv)
            print(format_table(table, format), end="", flush=True)
    warn([printable(warning) for warning in found.warnings])


def table(
    archive: ArchivePath,
    name: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="Such as claims, losses or load.")
    ] = None,
    metrics: Metrics = None,
    query_id: QueryId = None,
    application: Annotated[
        str | None, typer.Option(metavar="NAME", help="The metrics of continuous, ranges or proximity alone.")
    ] = None,
    where: Where = None,
    sweep: Annotated[str | None, typer.Option(metavar="NAME", help="One of a study's sweeps.")] = None,
    variant: Annotated[str, typer.Option(metavar="NAME", help="A study's set of assumptions.")] = "baseline",
    format: FormatOption = TableFormat.text,
) -> None:
    """Print means over seeds with 95 % intervals, or one of an archive's tables."""
    from dcep.analysis import shortfall
    from dcep.analysis.reading import caveats, means, read_table, series
    from dcep.analysis.selection import RunSet
    from dcep.analysis.tables import csv_text, format_table, printable
    from dcep.archive.reader import Archive, readable
    from dcep.study.reading import criteria

    if name and (metrics or application or query_id is not None):
        option = "--metric" if metrics else "--application" if application else "--query-id"
        raise InputError(f"{option}: is for the table of means; leave out TABLE")
    with readable(archive):
        runs = RunSet(Archive(archive), sweep, variant, query_id, application).where(criteria(where or []))
        rows = (
            read_table(runs, name) if name else means(runs, metrics or [], format != TableFormat.csv).lazy()
        )
        notes = []
        if format == TableFormat.csv:  # piece by piece, as a log can be larger than memory
            print(csv_text(rows.clear().collect()), end="")
            for batch in rows.collect_batches():
                print(csv_text(batch, header=False), end="")
        else:
            print(format_table(rows, format), end="")
            if not name and shortfall.DAGGER in csv_text(rows.collect()):
                notes.append(shortfall.table_note(series(runs)))
        sys.stdout.flush()
        warn([printable(caveat) for caveat in (*notes, *caveats(runs.archive, runs.ids))])

"""`dcep view`"""

import string
import sys
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import ArchivePath
from dcep.errors import InputError, warn


def view(
    archive: ArchivePath,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")],
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN_ID]", help="Or its start. Needless if there is one run.")
    ] = None,
    beside: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="A second run: its id, its placement policy, or its own archive."),
    ] = None,
    beside_in: Annotated[
        Path | None, typer.Option(metavar="ARCHIVE", help="Where to look for that id or policy.")
    ] = None,
    event: Annotated[
        list[str] | None,
        typer.Option(metavar="QUERY:EXPECTED", help="An event to keep whole, however large the run."),
    ] = None,
) -> None:
    """Write one offline page that replays a run, or two side by side."""
    from dcep.analysis.page import link_replay
    from dcep.analysis.replay.page import page, replay
    from dcep.analysis.replay.pairing import counterpart, policies
    from dcep.analysis.replay.thinning import Limits
    from dcep.archive.reader import Archive, readable
    from dcep.core.files import size, write_text
    from dcep.study.reading import logged_run

    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):  # it would be replaced
        raise InputError(f"--out {out}: expected the name of a file that ends in .html")
    first = Archive(archive)
    with readable(archive):
        logs = [logged_run(first, run_id)]
    second = Archive(beside_in) if beside_in else first
    with readable(second.source):
        if beside and beside in policies(second):
            beside = counterpart(second, logs[0], beside)
        elif beside and not beside_in and Path(beside).exists():
            second, beside = Archive(beside), None
        elif beside and not set(beside) <= set(string.hexdigits):
            known = ", ".join(policies(second)) or "of which it has none"
            raise InputError(
                f"--beside {beside}: expected a run id, an archive, or a policy of {second.source}: {known}"
            )
        if beside or second is not first:
            logs.append(logged_run(second, beside))
    with readable(archive if second is first else f"{archive} or {second.source}"):
        shown = replay(logs, Limits(), event or ())
    write_text(out, page(shown))
    link_replay(archive, logs[0].run_id, out)
    warn(shown.warnings)
    print(f"{out}: {size(out) / 1e6:,.2f} MB", file=sys.stderr)

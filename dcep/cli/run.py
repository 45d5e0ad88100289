"""`dcep run`"""

import json
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from dcep.cli._options import Overrides
from dcep.errors import warn


def run(
    overrides: Overrides = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the archive.")] = Path(
        "results/run"
    ),
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric, as JSON.")] = False,
) -> None:
    """Simulate one run into an archive, and print its metrics."""
    from dcep.api.findings import as_rows, findings
    from dcep.archive.reader import Archive
    from dcep.study.single import run_once

    run_once(overrides or [], out)
    metrics, warnings = findings(Archive(out))
    if as_json:
        print(json.dumps(metrics, indent=1))
    else:
        _print(as_rows(metrics))
    warn(warnings)


def _print(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())

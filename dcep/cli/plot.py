"""`dcep plot`"""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from dcep.cli._options import ArchivePath, Where
from dcep.errors import InputError

Many = list[str] | None


def _option(metavar: str, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def plot(
    archive: ArchivePath,
    y: Annotated[Many, _option("MEASURE", "Such as overhead_bytes or delay. May be repeated.", "--y")] = None,
    kind: Annotated[
        str | None,
        _option("KIND", "line, bar, ratio, cdf, time, tradeoff, traffic, losses or winners.", "--kind"),
    ] = None,
    x: Annotated[str | None, _option("KEY", "Along the x axis. In a tradeoff, a measure.", "--x")] = None,
    hue: Annotated[Many, _option("KEY", "A series for each value; by default the placement.")] = None,
    row: Annotated[Many, _option("KEY", "A row of panels for each value. May be repeated.")] = None,
    col: Annotated[Many, _option("KEY", "A column of panels for each value. May be repeated.")] = None,
    where: Where = None,
    over: Annotated[Many, _option("KEY", "Average over this key. No other is. May be repeated.")] = None,
    against: Annotated[Many, _option("KEY=VALUE", "Show paired ratios to these runs.")] = None,
    log: Annotated[bool | None, typer.Option(help="A logarithmic axis; by default, for a wide span.")] = None,
    log_of: Annotated[Many, _option("MEASURE", "A logarithmic axis for just this one.")] = None,
    preset: Annotated[str | None, _option("NAME", "The width: acm, acm-wide, ieee or ieee-wide.")] = None,
    label: Annotated[Many, _option("NAME=TEXT", "Rename a measure, key or value. May be repeated.")] = None,
    sweep: Annotated[str | None, _option("NAME", "Of a study that has several.")] = None,
    application: Annotated[
        str | None, _option("NAME", "continuous, ranges or proximity, of several.")
    ] = None,
    figure: Annotated[str | None, _option("NAME", "One of the study's own, as in its figures/.")] = None,
    out: Annotated[
        Path | None,
        _option("FILE", "A .pdf, .png or .svg; MEASURE.pdf by default. Its data goes beside it as .csv."),
    ] = None,
) -> None:
    """Draw a figure for print, with its data as CSV, and print its caption."""
    import dcep
    from dcep.analysis.tables import printable

    for item in (item for item in label or () if "=" not in item):
        raise InputError(f"--label: expected NAME=TEXT, found {item[:80]!r}")
    labels = dict(item.split("=", 1) for item in label or ())
    given: dict[str, Any] = {"kind": kind, "x": x, "hue": hue, "row": row, "col": col, "where": where}
    given |= {"over": over, "against": against, "log": log_of or log, "preset": preset, "labels": labels}
    out = out or Path(("_".join(filter(None, [figure, *(y or ()), kind])) or "figure") + ".pdf")
    drawn = dcep.plot(archive, y or (), sweep=sweep, application=application, figure=figure, out=out, **given)
    print(printable(drawn.caption))
    print(f"{out}, and its data in {out.with_suffix('.csv')}", file=sys.stderr)

"""`dcep.plot`: a figure of an archive, in the words of a study's `figures`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from dcep.analysis.drawing.grid import draw
from dcep.analysis.drawing.style import FORMATS, PrintFigure
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import Source
from dcep.analysis.spec import Kind, Plot, Preset
from dcep.analysis.tables import write_csv
from dcep.archive.reader import readable
from dcep.core.files import atomic
from dcep.core.settings import validated
from dcep.errors import InputError

Names = str | Sequence[str]
Values = Mapping[str, Any] | Names


def plot(
    archive: str | PathLike[str],
    y: Names = (),
    *,
    kind: Kind | None = None,
    x: str | None = None,
    hue: Names = (),
    row: Names = (),
    col: Names = (),
    where: Values = (),
    over: Names = (),
    against: Values = (),
    log: bool | Sequence[str] | None = None,
    preset: Preset | None = None,
    labels: Mapping[Any, str] | None = None,
    caption: str = "",
    sweep: str | None = None,
    application: str | None = None,
    out: str | PathLike[str] | None = None,
) -> PrintFigure:
    """A matplotlib figure of the measure `y`, with its `data` as a polars frame and its `caption`.

    Swept keys that are given no place get panels of their own; only those in `over` are averaged.
    `where` and `against` are dicts, or items like "scenario.nodes=25,35". `out` is a PDF, PNG or SVG file to
    write, with the data beside it as CSV.
    """
    path = None if out is None else Path(out)
    if path and (path.is_dir() or path.suffix[1:].lower() not in FORMATS):
        raise InputError(
            f"out: expected the name of a file that ends in .{', .'.join(FORMATS)}; found {path}"
        )
    given = {"y": y, "kind": kind, "x": x, "hue": hue, "row": row, "col": col, "over": over, "log": log}
    given |= {"preset": preset, "caption": caption, "sweep": sweep, "application": application}
    chosen = {
        "where": _selection("where", where),
        "against": _selection("against", against),
        "labels": labels,
    }
    spec = validated(Plot, {key: value for key, value in (given | chosen).items() if value is not None})
    with readable(archive):
        figure = draw(chart_of(resolve(Source.open(Path(archive)), spec)), preset)
    if path:
        table = path.with_suffix(".csv")
        if table.exists() and not _holds_a_figures_data(table):
            raise InputError(f"out: {table} exists, and is no figure's data; choose another name")
        with atomic(path) as partial:
            partial.write_bytes(figure.rendered(path.suffix[1:].lower()))
        write_csv(table, figure.data)
    return figure


def _holds_a_figures_data(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(15) == b"measure,metric,"


def _selection(option: str, given: Values | None) -> dict[str, Any]:
    if not given:
        return {}
    if isinstance(given, Mapping):
        return {key: list(each) if isinstance(each, range) else each for key, each in given.items()}
    from dcep.study.reading import criteria  # Hydra is slow to load

    keys = [key for key, _ in criteria(given)]
    for key in (key for key in keys if keys.count(key) > 1):
        raise InputError(f"{option}: {key} is given twice; list its values as {key}=A,B")
    return {key: list(values) for key, values in criteria(given)}

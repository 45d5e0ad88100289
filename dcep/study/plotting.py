"""`dcep.plot`: a figure of an archive, in the words of a study's `figures`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from dcep.analysis.drawing.chart import Chart
from dcep.analysis.drawing.grid import draw
from dcep.analysis.drawing.style import FORMATS, PrintFigure
from dcep.analysis.plots.kinds import chart_of
from dcep.analysis.plots.layout import resolve
from dcep.analysis.plots.source import Source
from dcep.analysis.spec import Kind, Plot, Preset
from dcep.analysis.tables import csv_text, write_csv
from dcep.archive.reader import Archive, readable
from dcep.core.files import atomic
from dcep.core.settings import choices, validated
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
    figure: str | None = None,
    out: str | PathLike[str] | None = None,
) -> PrintFigure:
    """A matplotlib figure of the measure `y`, with its `data` as a polars frame and its `caption`.

    Swept keys that are given no place get panels of their own; only those in `over` are averaged.
    `where` and `against` are dicts, or items like "scenario.nodes=25,35". `out` is a PDF, PNG or SVG file to
    write, with the data beside it as CSV. `figure` names one of the study's own, such as "leaderboard_fast",
    and takes only `preset` and `labels`.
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
    asked = {key: value for key, value in (given | chosen).items() if value not in (None, (), {}, "")}
    for key in asked.keys() - {"preset", "labels"} if figure else ():
        raise InputError(f"{key}: `figure` takes only `preset` and `labels`")
    spec = validated(Plot, asked | ({"kind": "line"} if figure else {}))
    with readable(archive):
        if figure:
            chart, preset = _named(Path(archive), figure, spec)
        else:
            chart = chart_of(resolve(Source.open(Path(archive)), spec))
        drawn = draw(chart, preset)
    if path:
        table = path.with_suffix(".csv")
        if table.exists() and not _holds_a_figures_data(table, chart):
            raise InputError(f"out: {table} exists, and is no figure's data; choose another name")
        with atomic(path) as partial:
            partial.write_bytes(drawn.rendered(path.suffix[1:].lower()))
        write_csv(table, drawn.data)
    return drawn


def _named(path: Path, name: str, spec: Plot) -> tuple[Chart, Preset | None]:
    from dcep.analysis.experiments import ns3_validation, scalability
    from dcep.analysis.figures.study import figures_of
    from dcep.analysis.results import Results

    archive, names = Archive(path), []
    own = {"ns3_validation": ns3_validation.figures, "scalability": scalability.figures}
    kind = str(archive.description().get("kind"))
    for entry in own[kind](archive) if kind in own else figures_of(Results(path)):
        if entry.name == name:
            scales = {
                key: scale._replace(label=spec.labels.get(scale.label, scale.label))
                for key, scale in entry.chart.scales.items()
            }
            labels = {**entry.chart.labels, **spec.labels}
            return replace(entry.chart, scales=scales, labels=labels), spec.preset or entry.preset
        names.append(entry.name)
    raise InputError(f"figure: there is no {name!r}; {choices(name, names)}")


def _holds_a_figures_data(path: Path, chart: Chart) -> bool:
    with path.open("rb") as file:
        return file.read(4096).startswith((b"measure,metric,", csv_text(chart.table.clear()).encode()))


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

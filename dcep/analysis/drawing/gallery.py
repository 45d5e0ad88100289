"""A folder of figures, each as PDF and PNG with its data as CSV, and an index of their captions."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from dcep.analysis.drawing.chart import Chart
from dcep.analysis.spec import Preset
from dcep.analysis.tables import write_csv
from dcep.archive.schema import FIGURES
from dcep.core.files import atomic

INDEX = "captions.json"


class Entry(NamedTuple):
    """One of a study's figures."""

    name: str
    chart: Chart
    section: str  # of the report
    preset: Preset | None = None
    options: Sequence[str] | None = None  # with which `dcep plot` draws it again; None asks for it by name


class Gallery:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.index: list[dict[str, Any]] = []

    def add(
        self, name: str, chart: Chart, section: str, preset: str | None, options: Sequence[str] | None
    ) -> None:
        from dcep.analysis.drawing.grid import draw  # a report needs no matplotlib

        figure = draw(chart, preset)
        for format in "png", "pdf":
            (self._folder / f"{name}.{format}").write_bytes(figure.rendered(format, dpi=200))
        self.add_data(name, chart.table)
        options = ["--figure", name] if options is None else options
        self.index.append({"name": name, "section": section, "caption": chart.caption, "options": options})

    def add_data(self, name: str, data: pl.DataFrame) -> None:
        write_csv(self._folder / f"{name}.csv", data)


@contextmanager
def new_gallery(archive: Path) -> Iterator[Gallery]:
    """It replaces the archive's figures if the block succeeds."""
    with atomic(archive / FIGURES) as folder:
        folder.mkdir()
        yield (gallery := Gallery(folder))
        (folder / INDEX).write_text(json.dumps(gallery.index, indent=1) + "\n", encoding="utf-8")

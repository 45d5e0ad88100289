"""A folder of figures, each as PDF and PNG with its data as CSV, and an index of their captions."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure

from dcep.analysis.drawing.style import apply_theme
from dcep.analysis.tables import write_csv
from dcep.archive.schema import FIGURES
from dcep.core.files import atomic

MAX_PAGES = 4  # per figure; the last one's CSV holds whatever is not drawn
INDEX = "captions.json"


class Gallery:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.index: list[dict[str, str]] = []

    def add(self, name: str, figure: Figure, data: pl.DataFrame, section: str, caption: str) -> None:
        # Once: a figure that keeps a layout engine, even "none", is drawn twice for each file.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(self._folder / f"{name}.png", dpi=200)
        figure.savefig(self._folder / f"{name}.pdf", metadata={"CreationDate": None})
        self.add_data(name, data)
        self.index.append({"name": name, "section": section, "caption": caption})

    def add_data(self, name: str, data: pl.DataFrame) -> None:
        write_csv(self._folder / f"{name}.csv", data)

    def add_pages(
        self,
        name: str,
        pages: Sequence[pl.DataFrame],
        draw: Callable[[pl.DataFrame], tuple[Figure, str]],
        section: str,
        as_csv: Callable[[pl.DataFrame], pl.DataFrame] = lambda data: data,
    ) -> None:
        """`draw` gives a page's figure and caption."""
        for number, page in enumerate(pages[:MAX_PAGES], start=1):
            figure, caption = draw(page)
            rest = pages[MAX_PAGES:] if number == MAX_PAGES else []
            if rest:
                caption += f" {len(rest)} more pages are not drawn; their numbers are in this one's CSV."
            suffix = f"_{number}" if len(pages) > 1 else ""
            self.add(name + suffix, figure, as_csv(pl.concat([page, *rest])), section, caption)


@contextmanager
def new_gallery(archive: Path) -> Iterator[Gallery]:
    """It replaces the archive's figures if the block succeeds."""
    apply_theme()
    with atomic(archive / FIGURES) as folder:
        folder.mkdir()
        yield (gallery := Gallery(folder))
        (folder / INDEX).write_text(json.dumps(gallery.index, indent=1) + "\n", encoding="utf-8")

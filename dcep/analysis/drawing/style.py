"""Fonts and sizes for print, and a figure that keeps them wherever it is saved."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from typing import Any

import matplotlib as mpl
import matplotlib.style
import polars as pl
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# Of a column and of the text, in the classes acmart (sigconf) and IEEEtran.
WIDTHS_IN = {"acm": 3.33, "acm-wide": 7.0, "ieee": 3.5, "ieee-wide": 7.16}
FONT_PT = 9
LINE_IN = 1.2 * FONT_PT / 72
FORMATS = ("pdf", "png", "svg")

_FONTS = ["STIXGeneral", "DejaVu Sans"]  # both come with matplotlib; the first is cut like Times
_THEME: Any = {
    **dict.fromkeys(("pdf.fonttype", "ps.fonttype"), 42),  # publishers refuse Type 3 fonts
    "svg.hashsalt": "dcep",
    "font.family": _FONTS,
    "font.size": FONT_PT,
    "text.parse_math": False,  # a dollar in a label is text
    "text.hinting": "no_hinting",  # so that text is as wide in every format
    **dict.fromkeys(("axes.titlesize", "figure.labelsize"), FONT_PT),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"), 0.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "xtick.major.pad", "ytick.major.pad"), 2),
    **dict.fromkeys(("axes.titlepad", "axes.labelpad"), 3),
    "axes.titley": 1.0,  # or each drawing measures every label, to see if the title must make way
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "hatch.linewidth": 0.4,
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.7,
    "legend.borderpad": 0.1,
    "legend.borderaxespad": 0.2,
    "legend.labelspacing": 0.25,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.4,
    "savefig.dpi": 300,
}


@contextmanager
def themed() -> Iterator[None]:
    """A user's own settings of matplotlib neither count in it, nor are changed."""
    with matplotlib.style.context(["default", _THEME]):
        yield


class PrintFigure(Figure):
    """matplotlib reads some settings, such as the type of fonts, only when it draws."""

    data: pl.DataFrame
    caption: str

    def draw(self, renderer: RendererBase) -> None:
        with mpl.rc_context(_THEME):
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with mpl.rc_context(_THEME):
            super().savefig(*args, **options)

    def rendered(self, format: str, dpi: int = 300) -> bytes:
        """The same figure gives the same bytes. It is laid out once, and then stays as it is."""
        if engine := self.get_layout_engine():
            with mpl.rc_context(_THEME):
                engine.execute(self)
            self.set_layout_engine(None)
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(format)
        self.savefig(content := BytesIO(), format=format, dpi=dpi, metadata=undated)
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        self.savefig(content := BytesIO(), format="png", dpi=150)
        return content.getvalue()


@lru_cache(4096)
def width_in(text: str) -> float:
    """Of its longest line."""
    font = FontProperties(family=_FONTS, size=FONT_PT)
    sizes = (text_to_path.get_text_width_height_descent(line, font, False) for line in text.splitlines())
    return max((size[0] for size in sizes), default=0) / 72


def wrapped(text: str, room_in: float, break_words: bool = True) -> str:
    """In lines that fit, as far as its words do."""
    if width_in(text) <= room_in:
        return text
    spaced = text.replace("–", "– ").splitlines()  # textwrap breaks only at hyphens
    for characters in range(int(len(text) * room_in / width_in(text)) + 3, 0, -1):
        lines = (textwrap.fill(line, characters, break_long_words=break_words) for line in spaced)
        if width_in(filled := "\n".join(lines).replace("– ", "–")) <= room_in:
            break
    return filled


def height_in(text: str) -> float:
    return LINE_IN * len(text.splitlines())

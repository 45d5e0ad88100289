"""How every figure looks, and how it is saved."""

import hashlib
import json
import textwrap
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import polars as pl
import seaborn as sns
from matplotlib.figure import Figure

from dcep.analysis.tables import write_csv

WIDTH_IN = 7.0  # two columns of a paper
INDEX = "captions.json"

# Okabe and Ito's colours, then Tol's muted ones: both are safe for colour-blind readers.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288", "#882255", "#999933")
_MARKERS = "s^oDvPX<>"
_FIXED = ("centralized", "topology_tree", "heuristic", "remote_areas", "one_hop_neighbors", "automatic")

_KEY_LABELS = {
    "scenario.speed": "Speed (m/s)",
    "scenario.nodes": "Nodes",
    "scenario.range_m": "Radio range (m)",
    "buffer_s": "Tuple buffer (s)",
    "query.text": "Query",
    "query.complexity": "Complexity (levels)",
    "query.selectivity": "Selectivity",
}
_UNITS = {"s": "s", "m": "m", "mbps": "Mb/s", "bytes": "bytes"}


class Look(NamedTuple):
    colour: str
    marker: str


def look(series: str | int) -> Look:
    """A policy's look depends on its name alone, so it is the same in every figure of every study."""
    if isinstance(series, int) or series in _FIXED:
        index = series if isinstance(series, int) else _FIXED.index(series)
        return Look(_COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)])
    first, second = hashlib.sha256(series.encode()).digest()[:2]
    free = len(_COLOURS) - len(_FIXED)
    return Look(_COLOURS[len(_FIXED) + first % free], _MARKERS[len(_FIXED) + second % free])


def key_label(key: str) -> str:
    stem, _, suffix = key.rpartition("_")
    name = f"{stem} ({_UNITS[suffix]})" if suffix in _UNITS else key
    return _KEY_LABELS.get(key, name if "." in name else name.capitalize())


def value_label(value: Any, width: int = 24) -> str:
    if isinstance(value, float):
        return f"{value:.10g}"
    text = value if isinstance(value, str) else json.dumps(value)
    # The end of a long path or query is as likely as its start to tell it from the others.
    return textwrap.fill(text if len(text) <= 4 * width else f"{text[:width]}…{text[-2 * width :]}", width)


def apply_theme() -> None:
    mpl.use("Agg")
    rc = {
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "text.parse_math": False,  # a dollar in a label is text
        "font.size": 8,
        **dict.fromkeys(("axes.labelsize", "axes.titlesize", "legend.fontsize", "figure.labelsize"), 8),
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 7),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": "0.92",
    }
    sns.set_theme("paper", "ticks", font="DejaVu Sans", rc=rc)


class Gallery:
    """A folder of figures, each as PDF and PNG with its data as CSV, and an index of their captions."""

    def __init__(self, folder: Path) -> None:
        apply_theme()
        folder.mkdir()
        self._folder = folder
        self._entries: list[dict[str, str]] = []

    def add(self, name: str, figure: Figure, data: pl.DataFrame, section: str, caption: str) -> None:
        figure.savefig(self._folder / f"{name}.png", dpi=200)
        figure.set_layout_engine("none")  # the layout stands
        figure.savefig(self._folder / f"{name}.pdf", metadata={"CreationDate": None})
        write_csv(self._folder / f"{name}.csv", data)
        self._entries.append({"name": name, "section": section, "caption": caption})

    def close(self) -> None:
        (self._folder / INDEX).write_text(json.dumps(self._entries, indent=1) + "\n", encoding="utf-8")

"""How every figure looks, and how it is saved."""

import hashlib
import json
import textwrap
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import polars as pl
import seaborn as sns
from matplotlib.figure import Figure

from dcep.analysis.oracles import MARK
from dcep.analysis.tables import write_csv

WIDTH_IN = 7.0  # two columns of a paper
MAX_PAGES = 4  # per figure; the last one's CSV holds whatever is not drawn
INDEX = "captions.json"

# Okabe and Ito's colours, then Tol's muted ones: both are safe for colour-blind readers.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288", "#882255", "#999933")
_MARKERS = "s^oDvPX<>"

_KEY_LABELS = {
    "scenario.speed": "Speed (m/s)",
    "scenario.nodes": "Nodes",
    "scenario.range_m": "Radio range (m)",
    "buffer_s": "Tuple buffer (s)",
    "query.text": "Query",
    "query.complexity": "Complexity (levels)",
    "query.selectivity": "Selectivity",
    "proximity.radius_m": "Proximity radius (m)",
    "proximity.gossip_probability": "Gossip probability",
    "proximity.discovery_range_m": "Discovery range (m)",
    "proximity.jitter_s": "Longest wait before forwarding (s)",
    "proximity.idle_types": "Other event types",
    "proximity.idle_subscriptions": "Other subscriptions",
    "middleware.marker_interval_s": "Marker interval (s)",
    "mobile_query": "Switching",
    "mobile_query.range_m": "Range of interest (m)",
    "mobile_query.lookback_s": "Lookback (s)",
    "mobile_query.history": "History",
    "mobile_query.reuse": "Reuse",
    "mobile_query.min_overlap": "Least overlap",
}
_UNITS = {"s": "s", "m": "m", "mbps": "Mb/s", "bytes": "bytes"}


class Look(NamedTuple):
    colour: str
    marker: Any  # as matplotlib takes it

    @property
    def scale(self) -> float:
        """Stars have little ink, and are drawn larger."""
        return 1.45 if self.marker == "*" or isinstance(self.marker, tuple) else 1


# No 14 colours are safe together, so no two policies share a marker either.
_POLICIES = {
    "centralized": Look("#D55E00", "s"),
    "topology_tree": Look("#0072B2", "^"),
    "heuristic": Look("#009E73", "o"),
    "remote_areas": Look("#E69F00", "D"),
    "one_hop_neighbors": Look("#CC79A7", "v"),
    "automatic": Look("#56B4E9", "P"),
    "producer_consumer": Look("#332288", "X"),
    "random": Look("#888888", "h"),
    "optimal": Look("#000000", "*"),
    "bellman_ford": Look("#882255", "<"),
    "relaxation": Look("#999933", ">"),
    "mopa": Look("#AA4499", "d"),
    "neighbor_exploration": Look("#117733", "p"),
    "fermat": Look("#44AA99", (4, 1, 0)),
}
# The series of runs that have no placement.
_OTHERS = {
    name: Look(colour, marker)
    for names in (("radio", "ideal", "olsr"), ("reactive", "proactive"), ("none", "sources", "brokers"))
    for name, colour, marker in zip(names, _COLOURS, _MARKERS, strict=False)
}
# For any other: further colours, on stars with other numbers of points.
_SPARE = [
    Look(colour, marker)
    for colour in ("#EE3377", "#663300", "#7744DD", "#225555", "#CC3311")
    for marker in ((3, 1, 0), (6, 1, 0), (4, 1, 45), (3, 1, 180))
]


def look(series: str | int) -> Look:
    """A policy's look depends on its name alone, so it is the same in every figure of every study."""
    if isinstance(series, int):
        return Look(_COLOURS[series % len(_COLOURS)], _MARKERS[series % len(_MARKERS)])
    name = series.removesuffix(MARK)
    return (_POLICIES | _OTHERS).get(name) or _SPARE[hashlib.sha256(name.encode()).digest()[0] % len(_SPARE)]


def looks_of(names: Iterable[str]) -> dict[str, Look]:
    """For one figure: a name whose look is taken gets a spare one, as long as they last."""
    looks: dict[str, Look] = {}
    for name in dict.fromkeys(names):
        looks[name] = next((own for own in (look(name), *_SPARE) if own not in looks.values()), look(name))
    return looks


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

    def close(self) -> None:
        (self._folder / INDEX).write_text(json.dumps(self._entries, indent=1) + "\n", encoding="utf-8")

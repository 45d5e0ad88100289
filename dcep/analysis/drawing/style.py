"""How every figure looks."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, FuncFormatter

from dcep.analysis.oracles import MARK

WIDTH_IN = 7.0  # two columns of a paper
PLAIN_NUMBERS = FuncFormatter(
    lambda value, _: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.6g}".replace("-", "−")
)
_PREFIXED = EngFormatter(sep="")
SHORT_NUMBERS = FuncFormatter(lambda value, _: (_PREFIXED if abs(value) >= 1000 else PLAIN_NUMBERS)(value))

# Okabe and Ito's colours, then Tol's muted ones: both are safe for colour-blind readers.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#332288", "#882255", "#999933")
_MARKERS = "s^oDvPX<>"
# For the parts of a bar: Tol's light colours, which leave the strong ones to the series, and three more.
PART_COLOURS = (
    *("#77AADD", "#EEDD88", "#EE8866", "#99DDFF", "#BBCC33", "#FFAABB", "#44BB99", "#AAAA00", "#DDDDDD"),
    *("#BBAADD", "#999999", "#CC9977"),
)


class Look(NamedTuple):
    colour: str
    marker: Any  # as matplotlib takes it

    @property
    def scale(self) -> float:
        """Stars have little ink, and are drawn larger."""
        return 1.45 if self.marker == "*" or isinstance(self.marker, tuple) else 1


CROSSED = Look("black", "x")  # over the marker of a cost that came with too little delivery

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


def apply_theme() -> None:
    import seaborn as sns  # takes over a second, and a report needs only this module's names

    mpl.use("Agg")
    rc = {
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
        "text.parse_math": False,  # a dollar in a label is text
        "font.size": 8,
        **dict.fromkeys(("axes.labelsize", "axes.titlesize", "legend.fontsize", "figure.labelsize"), 8),
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 7),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
        "axes.titley": 1.0,  # or each drawing measures every label, to see if the title must make way
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": "0.92",
    }
    sns.set_theme("paper", "ticks", font="DejaVu Sans", rc=rc)


def say_empty(axes: Axes, why: str = "nothing to measure") -> None:
    axes.text(0.5, 0.5, why, transform=axes.transAxes, ha="center", color="0.4")

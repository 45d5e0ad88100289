"""How every figure looks: colours, markers, labels and legends."""

import hashlib
import json
import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from dcep.analysis import shortfall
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
# For the parts of a bar: Tol's light colours, which leave the strong ones to the series, and five more.
PART_COLOURS = (
    *("#77AADD", "#EEDD88", "#EE8866", "#99DDFF", "#BBCC33", "#FFAABB", "#44BB99", "#AAAA00", "#DDDDDD"),
    *("#BBAADD", "#999999", "#CC9977", "#CCEEBB", "#DD99CC"),
)


class Look(NamedTuple):
    colour: str
    marker: Any  # as matplotlib takes it

    @property
    def scale(self) -> float:
        """Stars have little ink, and are drawn larger."""
        return 1.45 if self.marker == "*" or isinstance(self.marker, tuple) else 1


CROSSED = Look("black", "x")  # over the marker of a cost that came with too little delivery

# No 18 colours are safe together, so no two policies share a marker either.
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
    "cloud": Look("#7744DD", "H"),
    "edge": Look("#225555", "8"),
    "roadside": Look("#EE7733", (4, 1, 45)),
    "vehicles": Look("#0099BB", (6, 1, 0)),
    "planned_migration": Look("#663300", (3, 1, 180)),
    "multi_sink": Look("#DDAA33", (8, 1, 0)),
    "integer_program": Look("#555555", (7, 1, 0)),
    "mobility_aware": Look("#EE0044", (5, 1, 180)),
}
# A benchmark's contestants under push-pull: their policies' markers, in one colour.
_PULLING = {f"{name}_pull": Look("#33BBEE", own.marker) for name, own in _POLICIES.items()}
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
    return (_POLICIES | _PULLING | _OTHERS).get(name) or _SPARE[
        hashlib.sha256(name.encode()).digest()[0] % len(_SPARE)
    ]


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


def set_ticks(axis: Axis, steps: int) -> None:
    """At round numbers, about so many steps apart from end to end. Its scale and limits must be set."""
    low, high = axis.get_view_interval()
    if axis.get_scale() == "log" and high > 5 * low:
        per_decade = (steps + 1) / math.log10(high / low)
        subs = (1, 2, 5) if per_decade >= 3 else (1, 3) if per_decade >= 2 else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=steps + 3))
    elif axis.get_scale() != "symlog":
        axis.set_major_locator(MaxNLocator(steps, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(SHORT_NUMBERS)
    axis.set_minor_formatter(NullFormatter())


def say_empty(axes: Axes, why: str = "nothing to measure") -> None:
    axes.text(0.5, 0.5, why, transform=axes.transAxes, ha="center", color="0.4")


_KEY_LABELS = {
    "scenario.speed": "Speed (m/s)",
    "scenario.nodes": "Nodes",
    "scenario.nodes_at_once": "Nodes at a time",
    "workload.period_s": "Time between readings (s)",
    "backhaul.attach_hops": "Most radio hops to a unit",
    "scenario.range_m": "Radio range (m)",
    "buffer_s": "Tuple buffer (s)",
    "query.text": "Query",
    "query.complexity": "Complexity",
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


def short_number(value: float | None) -> str:
    for unit, size in ("G", 1e9), ("M", 1e6), ("k", 1e3):
        if value is not None and abs(value) >= size:
            return number(value / size) + unit
    return number(value)


def keys_label(keys: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key_label(key)}: {value_label(value, width=200)}"
        for key, value in keys.items()
        if value is not None
    )


def number(value: Any) -> str:
    if value is None:
        return "–"
    if not isinstance(value, int | float) or isinstance(value, bool):
        return str(value)
    return (
        (f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}").replace("-", "−").replace("inf", "∞")
    )


ROW_IN = 0.16


def marker_style(look: Look, size: float = 4.8, **changes: Any) -> dict[str, Any]:
    """For `Axes.plot`."""
    plain = {"color": look.colour, "marker": look.marker, "markersize": size * look.scale, "linestyle": ""}
    return plain | {"markeredgewidth": 0.7} | changes


def legend_entry(label: str, look: Look, **changes: Any) -> Line2D:
    return Line2D([], [], label=label, **marker_style(look, **changes))


def cross_style(size: float = 8) -> dict[str, Any]:
    return marker_style(CROSSED, size, zorder=5)


def cross_entry() -> Line2D:
    return Line2D([], [], label=f"delivers < {100 * shortfall.ENOUGH:g} % of best", **cross_style())


def add_legend(figure: Figure, entries: Sequence[Artist], title: str | None = None) -> None:
    """The figure grows by any row beyond the first, so that its panels keep their size."""
    if not entries:
        return
    longest = max(len(str(entry.get_label())) for entry in entries)
    columns = max(1, min(len(entries), int(figure.get_figwidth() * 16 / (5 + longest))))
    rows = math.ceil(len(entries) / columns) + bool(title)
    figure.set_figheight(figure.get_figheight() + ROW_IN * (rows - 1))
    figure.legend(
        handles=entries,
        loc="outside upper center",
        ncols=columns,
        frameon=False,
        handlelength=1,
        handletextpad=0.5,
        title=title,
        title_fontsize=8,
    )


def shortened(name: str, head: int, tail: int) -> str:
    return name if len(name) <= head + tail + 1 else f"{name[:head]}…{name[-tail:]}"

"""A legend above a figure's panels."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dcep.analysis import shortfall
from dcep.analysis.drawing.style import CROSSED, Look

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

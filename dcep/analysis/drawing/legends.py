"""A legend above a figure's panels."""

import math
from collections.abc import Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dcep.analysis.drawing.style import Look

ROW_IN = 0.16


def marker_style(look: Look, size: float = 4.8, **changes: Any) -> dict[str, Any]:
    """For `Axes.plot`."""
    plain = {"color": look.colour, "marker": look.marker, "markersize": size * look.scale, "linestyle": ""}
    return plain | {"markeredgewidth": 0.7} | changes


def legend_entry(label: str, look: Look, **changes: Any) -> Line2D:
    return Line2D([], [], label=label, **marker_style(look, **changes))


def add_legend(figure: Figure, entries: Sequence[Line2D], title: str | None = None) -> None:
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
        handletextpad=0.1,
        title=title,
        title_fontsize=8,
    )

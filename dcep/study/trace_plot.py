"""A trace in a picture."""

from pathlib import Path

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from dcep.analysis.drawing.looks import look
from dcep.analysis.drawing.style import WIDTHS_IN, PrintFigure, themed
from dcep.analysis.names import shortened
from dcep.core.files import atomic
from dcep.core.movement import Movement
from dcep.errors import InputError
from dcep.study.trace_info import Playback, durations, playback, timeline
from dcep.traces.base import Measurements, Recording
from dcep.traces.contacts import Contacts

PLAIN_NUMBERS = StrMethodFormatter("{x:,.10g}")
MAX_POINTS = 200_000
MAX_LABELS = 12
MAX_ATTRIBUTES = 8


@themed()
def plot(recording: Recording, title: str, range_m: float | None, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--out {path}: expected a name that ends in .png, .pdf or .svg")
    figure = PrintFigure((WIDTHS_IN["acm-wide"], 6), layout="constrained")
    figure.suptitle(f"{shortened(title)} ({recording.format}, {recording.content.nodes:,} nodes)", fontsize=9)
    time_label = f"Time from {recording.start_s:.15g} (s)" if recording.start_s else "Time (s)"
    if isinstance(recording.content, Measurements):
        _series(figure, recording.content, recording.start_s, time_label)
    else:
        _network(figure, playback(recording, range_m), time_label)
    with atomic(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=200)


def _network(figure: Figure, play: Playback, time_label: str) -> None:
    layout = [["main", "main"], ["counts", "durations"]] if play.contacts else [["main"]]
    panels = figure.subplot_mosaic(layout, height_ratios=[2, 1][: len(layout)])  # type: ignore[arg-type]
    if play.movement:
        _tracks(panels["main"], play.movement)
    elif play.contacts:
        _raster(panels["main"], play.contacts, time_label)
    if play.contacts:
        sampled, axes = timeline(play.contacts, play.movement, play.duration_s), panels["counts"]
        counts = {"links": sampled.links}
        if play.movement:
            counts |= {"nodes present": sampled.present, "partitions": sampled.partitions}
        for index, (name, values) in enumerate(counts.items()):
            axes.plot(sampled.time_s, values, color=look(3 + index).colour, linewidth=1, label=name)
        axes.set(
            xlabel=time_label, ylabel=f"Count, at a range of {play.range_m:g} m" if play.range_m else "Count"
        )
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
        axes.locator_params(nbins=4, integer=True)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, columnspacing=1)
        _durations(panels["durations"], play.contacts)


def _tracks(axes: Axes, movement: Movement) -> None:
    """A dot marks where each node is first seen."""
    step = -(-len(movement.corners) // MAX_POINTS)
    lines, colours = [], [look(node).colour for node in range(movement.nodes)]
    for node in range(movement.nodes):
        points = movement.track(node)[:, 1:]
        kept = np.isnan(points[:, 0]) | (np.arange(len(points)) % step == 0)
        lines.append(points[kept])
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.6, alpha=0.7))
    starts = np.array([line[np.argmax(~np.isnan(line[:, 0]))] for line in lines])
    axes.scatter(starts[:, 0], starts[:, 1], s=12, c=colours, zorder=3, linewidths=0)
    for label, start in zip(movement.labels, starts, strict=True) if movement.nodes <= MAX_LABELS else ():
        axes.annotate(shortened(label), start, (3, 3), textcoords="offset points", fontsize=7)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.grid(visible=False)


def _raster(axes: Axes, contacts: Contacts, time_label: str) -> None:
    """A mark on both nodes' rows for each contact."""
    step = max(1, len(contacts.a) // MAX_POINTS)
    start_s, end_s = (np.tile(times[::step], 2) for times in (contacts.start_s, contacts.end_s))
    rows = np.concatenate([contacts.a[::step], contacts.b[::step]])
    axes.hlines(rows, start_s, end_s, look(6).colour, linewidth=1.2, rasterized=True)
    axes.plot(
        start_s, rows, "s", color=look(6).colour, markersize=1.2, markeredgewidth=0, rasterized=True
    )  # if brief
    shown = range(0, contacts.nodes, -(-contacts.nodes // 20))
    axes.set_yticks(shown, [shortened(contacts.labels[node]) for node in shown])
    axes.set(xlabel=time_label, ylabel="Node in contact")
    axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
    axes.grid(visible=False)


def _durations(axes: Axes, contacts: Contacts) -> None:
    for index, (name, values) in enumerate(
        zip(("contacts", "between contacts"), durations(contacts), strict=True)
    ):
        if (values > 0).any():
            sns.ecdfplot(
                x=values[values > 0], complementary=True, color=look(6 + index).colour, label=name, ax=axes
            )
    if axes.lines:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(PLAIN_NUMBERS)
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    axes.set(xlabel="Duration (s)", ylabel="Share that lasts longer")


def _series(figure: Figure, table: Measurements, start_s: float, time_label: str) -> None:
    """The first sensors and attributes."""
    attributes = list(table.attributes.items())[:MAX_ATTRIBUTES] or [("sensor", table.sensor.astype(float))]
    style = "-" if table.attributes else "|"  # events without values are ticks
    column = figure.subplots(len(attributes), sharex=True, squeeze=False)[:, 0]
    for axes, (name, values) in zip(column, attributes, strict=True):
        for sensor in range(min(table.nodes, MAX_LABELS)):
            own = table.sensor == sensor
            axes.plot(
                table.time_s[own] - start_s, values[own], style, color=look(sensor).colour, linewidth=0.7
            )
        axes.set_ylabel(shortened(name))
    column[-1].set_xlabel(time_label)
    labels = [shortened(label) for label in table.labels[:MAX_LABELS]]
    figure.legend(column[0].lines, labels, loc="outside right upper", frameon=False, title="Sensor")

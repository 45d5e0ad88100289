"""A picture of each scenario in which proximity events are raised, or ranges follow their consumers."""

import math

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Rectangle

from dcep.analysis.applications import RANGES, Applications
from dcep.analysis.drawing.gallery import Gallery
from dcep.analysis.drawing.style import WIDTH_IN, Look, add_legend, legend_entry, marker_style, value_label
from dcep.analysis.results import Results

MAX_SCENES = 9
MAX_AREAS = 30  # in one scene

_NODE, _AREA = "Other node", "#E69F00"
_LOOKS = {
    _NODE: Look("0.7", "."),
    "In a proximity": Look("#0072B2", "."),
    "Producer": Look("#D55E00", "*"),
    "Sensor": Look("#009E73", "s"),
    "Broker": Look("#000000", "^"),
    "Consumer": Look("#0072B2", "o"),
}


class _Scene:
    """One run, at an instant."""

    def __init__(self, results: Results, run_id: str) -> None:
        self._results, self._run_id = results, run_id
        self.corners = self.table("trajectories")
        ((first_ns, last_ns),) = self.table("phases").select("readings_ns", "drain_ns").rows()
        self.time_ns = first_ns + (last_ns - first_ns) * 3 // 5
        tracks = self.corners.fill_null(math.nan).partition_by("node", as_dict=True)
        self.at = {node: self._position(track) for (node,), track in tracks.items()}

    def _rows(self, name: str) -> pl.LazyFrame:
        return self._results.table(name).filter(run_id=self._run_id)

    def table(self, name: str, application: str | None = None) -> pl.DataFrame:
        return (Applications(self._rows).rows_of(application) if application else self._rows)(name).collect()

    def _position(self, track: pl.DataFrame) -> tuple[float, float]:
        x, y = (float(np.interp(self.time_ns, track["time_ns"], track[key])) for key in ("x_m", "y_m"))
        return x, y

    def now(self, name: str) -> pl.DataFrame:
        return self.table(name).filter(pl.col("time_ns") <= self.time_ns, self.time_ns < pl.col("end_ns"))


def add_scenes(gallery: Gallery, results: Results) -> None:
    runs = results.runs()
    if "ranges" not in runs:
        return
    runs = runs.filter(pl.col("publications").is_not_null() | pl.col("ranges").is_not_null())
    groups = runs.sort("expected", maintain_order=True).partition_by("scenario", as_dict=True)
    names = runs["scenario"].unique(maintain_order=True).to_list()[:MAX_SCENES]
    if not names:
        return
    columns = min(3, len(names))
    rows, width_in = math.ceil(len(names) / columns), WIDTH_IN if columns > 1 else 0.6 * WIDTH_IN
    figure, points = Figure((width_in, 0.3 + rows * width_in / columns), layout="constrained"), []
    for index, name in enumerate(names, start=1):
        run_id = groups[name,]["run_id"][groups[name,].height // 2]
        axes, scene = figure.add_subplot(rows, columns, index), _Scene(results, run_id)
        roles = dict.fromkeys(scene.at, _NODE) | _draw_proximities(axes, scene) | _draw_ranges(axes, scene)
        own = [(name, run_id, node, role, *scene.at[node]) for node, role in roles.items()]
        for role, look in _LOOKS.items():
            at = np.array([row[4:] for row in own if row[3] == role]).reshape(-1, 2)
            axes.plot(*at.T, **marker_style(look), zorder=3)
        axes.set(title=value_label(name), xlabel="x (m)", ylabel="y (m)")
        axes.set_aspect("equal", adjustable="datalim")
        axes.grid(visible=False)
        points += own
    data = pl.DataFrame(
        points, ["scenario", "run_id", "node", "role", "x_m", "y_m"], orient="row"
    ).drop_nans()
    add_legend(figure, [legend_entry(role, look) for role, look in _LOOKS.items() if role in data["role"]])
    caption = (
        "One run of each scenario, three fifths of the way through. Shaded are proximities, and the "
        "first consumer's last three ranges, along its path."
    )
    gallery.add("scenes", figure, data, "Scenes", caption)


def _draw_proximities(axes: Axes, scene: _Scene) -> dict[int, str]:
    proximities = scene.now("proximities")
    areas = proximities.select("producer", pl.col("^.*_m$")).unique(maintain_order=True).head(MAX_AREAS)
    for producer, x, y, radius_m, width_m, height_m, left_m, below_m in areas.rows():
        x, y = scene.at[producer] if x is None else (x, y)
        if not math.isnan(x):
            shape = (
                Circle((x, y), radius_m)
                if radius_m
                else Rectangle((x - left_m, y - below_m), width_m, height_m)
            )
            _shade(axes, shape, 0.25)
    inside = dict.fromkeys(scene.now("visits")["node"], "In a proximity")
    return inside | dict.fromkeys(proximities["producer"], "Producer")


def _draw_ranges(axes: Axes, scene: _Scene) -> dict[int, str]:
    ranges = scene.table("ranges")
    if ranges.is_empty():
        return {}
    queries, consumers = scene.table("queries", RANGES).select("query_id", "sink")
    own = ranges.filter(pl.col("time_ns") <= scene.time_ns, query_id=queries[0]).tail(3)
    for x, y, radius_m in own.select("x_m", "y_m", "radius_m").rows():
        _shade(axes, Circle((x, y), radius_m), 0.12)
    if own.height:
        passed = scene.corners.filter(
            pl.col("time_ns").is_between(own["time_ns"][0], scene.time_ns), node=consumers[0]
        )
        path = [own.select("x_m", "y_m").row(0), *passed.select("x_m", "y_m").rows(), scene.at[consumers[0]]]
        axes.plot(*np.array(path, float).T, color=_LOOKS["Consumer"].colour, linewidth=1.2)
    nodes = {
        "Sensor": scene.table("readings", RANGES)["node"],
        "Broker": scene.table("hosts", RANGES)["node"],
        "Consumer": consumers,
    }
    return {node: role for role, column in nodes.items() for node in column.unique()}


def _shade(axes: Axes, shape: Circle | Rectangle, alpha: float) -> None:
    shape.set(facecolor=(_AREA, alpha), edgecolor=_AREA, linewidth=0.7)
    axes.add_patch(shape)

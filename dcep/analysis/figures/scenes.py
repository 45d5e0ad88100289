"""A picture of each scenario in which proximity events are raised, or ranges follow their consumers."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from dcep.analysis.applications import RANGES, Applications
from dcep.analysis.drawing.chart import Chart, Scale
from dcep.analysis.drawing.gallery import Entry
from dcep.analysis.drawing.looks import Look
from dcep.analysis.metrics.stored import has_log
from dcep.analysis.results import Results

MAX_SCENES = 9
MAX_AREAS = 30  # in one scene

_NODE = "Other node"
_LOOKS = {
    _NODE: Look("0.7", "."),
    "In a proximity": Look("#0072B2", "."),
    "Producer": Look("#D55E00", "*"),
    "Sensor": Look("#009E73", "s"),
    "Broker": Look("#000000", "^"),
    "Consumer": Look("#0072B2", "o"),
}


Outline = list[tuple[float, float]]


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


def scenes(results: Results) -> Iterator[Entry]:
    runs = results.runs()
    if "ranges" not in runs or not has_log(results):
        return
    runs = runs.filter(pl.col("publications").is_not_null() | pl.col("ranges").is_not_null())
    groups = runs.sort("expected", maintain_order=True).partition_by("scenario", as_dict=True)
    names = runs["scenario"].unique(maintain_order=True).to_list()[:MAX_SCENES]
    if not names:
        return
    points, guides = [], []
    for name in names:
        run_id = groups[name,]["run_id"][groups[name,].height // 2]
        scene = _Scene(results, run_id)
        points += [(name, run_id, node, role, *scene.at[node]) for node, role in _roles(scene).items()]
        for path, (outline, filled) in enumerate([*_proximities(scene), *_ranges(scene)]):
            guides += [(name, path, *corner, filled) for corner in outline]
    data = pl.DataFrame(
        points, ["scenario", "run_id", "node", "role", "x_m", "y_m"], orient="row"
    ).drop_nans()
    caption = (
        "One run of each scenario, three fifths of the way through. Shaded are proximities, and the "
        "first consumer's last three ranges, along its path."
    )
    shown = data.sort(pl.col("role").cast(pl.Enum(list(_LOOKS))), maintain_order=True)
    chart = Chart(
        "map",
        shown.with_columns(measure=pl.lit("")),
        {"": Scale("y (m)")},
        x=["x_m"],
        y="y_m",
        x_scale=Scale("x (m)"),
        hue=["role"],
        col=["scenario"],
        caption=caption,
        free=True,
        looks=_LOOKS,
        guides=pl.DataFrame(guides, ["scenario", "path", "x", "y", "filled"], orient="row")
        if guides
        else None,
        csv=data,
    )
    yield Entry("scenes", chart, "Scenes")


def _roles(scene: _Scene) -> dict[int, str]:
    nodes = {"In a proximity": scene.now("visits")["node"], "Producer": scene.now("proximities")["producer"]}
    if scene.table("ranges").height:
        tables = {
            "Sensor": ("readings", "node"),
            "Broker": ("hosts", "node"),
            "Consumer": ("queries", "sink"),
        }
        nodes |= {role: scene.table(name, RANGES)[column] for role, (name, column) in tables.items()}
    return dict.fromkeys(scene.at, _NODE) | {
        node: role for role, own in nodes.items() for node in own.unique()
    }


def _circle(x: float, y: float, radius_m: float) -> Outline:
    angles = np.linspace(0, math.tau, 90)
    return [(x + radius_m * math.cos(angle), y + radius_m * math.sin(angle)) for angle in angles]


def _proximities(scene: _Scene) -> Iterator[tuple[Outline, bool]]:
    areas = scene.now("proximities").select("producer", pl.col("^.*_m$")).unique(maintain_order=True)
    for producer, x, y, radius_m, width_m, height_m, left_m, below_m in areas.head(MAX_AREAS).rows():
        x, y = scene.at[producer] if x is None else (x, y)
        if radius_m:
            yield _circle(x, y, radius_m), True
        else:
            corners = (0, 0), (width_m, 0), (width_m, height_m), (0, height_m)
            yield [(x - left_m + across, y - below_m + up) for across, up in corners], True


def _ranges(scene: _Scene) -> Iterator[tuple[Outline, bool]]:
    ranges = scene.table("ranges").filter(pl.col("time_ns") <= scene.time_ns)
    if ranges.is_empty():
        return
    query_id, consumer = scene.table("queries", RANGES).select("query_id", "sink").row(0)
    own = ranges.filter(query_id=query_id).tail(3)
    yield from ((_circle(*row), True) for row in own.select("x_m", "y_m", "radius_m").rows())
    if own.height:
        since = pl.col("time_ns").is_between(own["time_ns"][0], scene.time_ns)
        passed = scene.corners.filter(since, node=consumer).select("x_m", "y_m").rows()
        yield [own.select("x_m", "y_m").row(0), *passed, scene.at[consumer]], False

"""Reads a page by what is drawn on its maps, and an archive without the viewer's code."""

import base64
import gzip
import json
import re
import shutil
from itertools import pairwise

import numpy as np
import polars as pl

# Records each map's last frame: every path that is painted, and every text.
SPY = """
const context = CanvasRenderingContext2D.prototype;
function spy(name, note) {
  const original = context[name];
  context[name] = function (...values) {
    note(this.canvas, this, values);
    return original.apply(this, values);
  };
}
spy("clearRect", (canvas) => (canvas.drawn = []));
spy("beginPath", (canvas) => (canvas.path = []));
for (const name of ["arc", "rect", "moveTo", "lineTo"]) {
  spy(name, ({ path }, _, values) => path.push([name, ...values]));
}
spy("fill", ({ drawn, path }, pen) => drawn.push({ path, fill: pen.fillStyle }));
spy("stroke", ({ drawn, path }, pen) => drawn.push({ path, stroke: pen.strokeStyle, width: pen.lineWidth }));
spy("fillText", ({ drawn }, pen, [text, x, y]) => {
  const size = pen.measureText(text);
  const across = [x - size.actualBoundingBoxLeft, x + size.actualBoundingBoxRight];
  const down = [y - size.actualBoundingBoxAscent, y + size.actualBoundingBoxDescent];
  drawn.push({ text, at: [x, y], ink: pen.fillStyle, box: [across, down] });
});
spy("roundRect", ({ drawn }, _, [x, y, width, height]) => {
  if (height === 14) drawn.push({ chip: [[x, x + width], [y, y + height]] });
});
"""
RELAY, LINK, LOST, AREA, EVENT, WHITE = "#8793a3", "#d3dae3", "#d92b20", "#0f8b9e", "#0072b2", "#ffffff"
INK, QUIET, OPERATOR, CARRIED, HIGHLIGHT = "#1c2733", "#566373", "#3b3486", "#8c6d31", "#ffd83d"


def table(folder, name):
    return pl.read_parquet(
        folder / "messages/*.parquet" if name == "messages" else folder / f"{name}.parquet"
    )


def altered(folder, copy, **changes):
    """A copy of an archive, in which each named table has gone through its function."""
    shutil.copytree(folder, copy)
    manifest = json.loads((copy / "manifest.json").read_text())
    for name, change in changes.items():
        rows = change(table(folder, name))
        rows.write_parquet(next((copy / name).iterdir()) if name == "messages" else copy / f"{name}.parquet")
        manifest["tables"][name]["rows"] = rows.height
    (copy / "manifest.json").write_text(json.dumps(manifest))
    return copy


def embedded(file):
    packed = re.search(r'<script id="data"[^>]*>([^<]*)<', file.read_text())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def places(folder, time_s):
    """Of the nodes that are present, by number."""
    found = {}
    for (node,), path in table(folder, "trajectories").group_by("node"):
        place = [np.interp(time_s, path["time_ns"] / 1e9, path[axis].to_numpy()) for axis in ("x_m", "y_m")]
        if not np.isnan(place).any():
            found[node] = np.array(place)
    return found


def same_points(drawn, expected, within=0.02):
    """Each of either has its like in the other."""
    if not len(drawn) or not len(expected):
        return len(drawn) == len(expected)
    apart = np.abs(np.reshape(drawn, (len(drawn), 1, -1)) - np.reshape(expected, (1, len(expected), -1))).max(
        axis=2
    )
    return max(apart.min(axis=0).max(), apart.min(axis=1).max()) < within


class Page:
    def __init__(self, tab):
        self.tab, self.errors, self.requests = tab, [], []
        tab.on("console", lambda message: self.errors.append(message.text))
        tab.on("pageerror", lambda error: self.errors.append(str(error)))
        tab.on("request", lambda request: self.requests.append(request.url))
        tab.add_init_script(SPY)

    def open(self, file):
        self.errors, self.requests = [], []
        self.tab.set_viewport_size({"width": 1280, "height": 800})
        self.tab.goto(file.as_uri())
        self.tab.wait_for_selector("main")
        return self

    def settle(self):
        self.tab.evaluate("new Promise((done) => requestAnimationFrame(done))")

    def seek(self, time_s):
        self.tab.fill("#clock", str(time_s))
        self.tab.locator("#clock").blur()

    @property
    def time_s(self):
        self.settle()
        return float(self.tab.input_value("#slider"))

    def choose(self, words, side=0):
        """Clicks the first entry of the list that has them."""
        self.tab.locator(".list").nth(side).locator("option", has_text=words).first.click()

    def texts(self, selector):
        self.settle()
        return self.tab.locator(selector).all_text_contents()

    def map(self, index=0):
        self.settle()
        return Map(
            json.loads(self.tab.locator(".map").nth(index).evaluate("(map) => JSON.stringify(map.drawn)"))
        )


class Map:
    """In pixels; or in metres, as a reader would take them from the scale bar and one known node."""

    def __init__(self, drawn):
        self.drawn = drawn
        self.texts = [mark for mark in drawn if "text" in mark]
        self.words = [mark["text"] for mark in self.texts]
        self.scale, self.origin = np.ones(2), np.zeros(2)

    def anchored(self, place, colour=INK):
        """By a sink's or producer's polygon, of which the lowest node's is drawn last."""
        (bar,) = self._paths("moveTo", stroke=QUIET, width=2)
        (metres,) = (
            float(word[:-2].replace(",", "")) for word in self.words if re.fullmatch(r"[\d,.]+ m", word)
        )
        self.scale = np.array([1, -1]) * (bar[1][1] - bar[0][1]) / metres
        polygon = self._paths("lineTo", fill=colour)[-1]
        self.origin = np.mean([corner[1:] for corner in polygon], axis=0) - place * self.scale
        return self

    def _paths(self, shape, **style):
        marks = (mark for mark in self.drawn if mark.get("path") and style.items() <= mark.items())
        return [mark["path"] for mark in marks if mark["path"][0][0] == shape]

    def metres(self, point):
        return (np.array(point) - self.origin) / self.scale

    def circles(self, **style):
        """Each as x, y and radius."""
        return [[*self.metres(arc[1:3]), arc[3] / self.scale[0]] for (arc,) in self._paths("arc", **style)]

    def centres(self, **style):
        return [circle[:2] for circle in self.circles(**style)]

    def rectangles(self, **style):
        return [[*self.metres(box[1:3]), *(box[3:] / self.scale)] for (box,) in self._paths("rect", **style)]

    def lines(self, **style):
        ends = [self.metres(end[1:]) for path in self._paths("moveTo", **style) for end in path]
        return list(zip(ends[::2], ends[1::2], strict=True))

    def chips(self):
        """Each one's box and its text, which is drawn next."""
        marks = [mark for mark in self.drawn if "chip" in mark or "text" in mark]
        return [(mark["chip"], text) for mark, text in pairwise(marks) if "chip" in mark]

    def pixels(self, place):
        return self.origin + place * self.scale

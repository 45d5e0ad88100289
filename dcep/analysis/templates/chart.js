// Draws a view with Observable Plot: a chart for each panel, all with the same axes.

const NARROWEST_PANEL = 250; // pixels
const REACH = 24; // of a click
const CHARACTER = 6.2; // a label's width for each of its characters, roughly
const ARROW = { draw: (pen) => polygons(pen, [[[-3.5, -6], [3.5, -6], [0, 0]]], 1) };

function polygons(pen, shape, scale) {
  for (const corners of shape) {
    corners.forEach(([x, y], place) => pen[place ? "lineTo" : "moveTo"](scale * x, -scale * y));
    pen.closePath();
  }
}

function worded({ mean, low, high, underdelivers, time_s, value, share, count }) {
  const cross = underdelivers ? " †" : "";
  if (count !== undefined) return count ? `${rounded(share)} of ${rounded(count)}, up to ${rounded(value)} s${cross}` : "no events";
  const interval = low === null ? "" : ` [${rounded(low)}, ${rounded(high)}]`;
  const when = time_s === undefined ? "" : ` at ${time_s} s`;
  return (mean === null ? "nothing to measure" : rounded(mean) + interval + cross) + when;
}

const tickFormat = (value) => d3.format(Math.abs(value) >= 1000 ? "~s" : "~g")(value);
const ticksOf = (domain, log) => (log && domain[1] > 8 * domain[0] ? logTicks(domain) : d3.ticks(...domain, 5));
const dashed = ({ dashes }) => dashes.map((dash) => 1.5 * dash).join(" ") || null;

// Far-reaching intervals would flatten the means, and so run off the axis with an arrow.
function yDomain(view, points, log) {
  if (view.estimates.span && !log) return view.estimates.span;
  const shown = (value) => Number.isFinite(value) && (!log || value > 0);
  const neutral = view.isRatio ? [1] : log ? [] : [0];
  const extent = (...names) => d3.extent([...neutral, ...points.flatMap((point) => names.map((name) => point[name]))].filter(shown));
  const [[least, most], [low, high]] = [extent("mean"), extent("mean", "low", "high")];
  if (log) return [Math.max(low, least / 10) / 1.1, Math.min(high, most * 10) * 1.1];
  const room = Math.max(most - least, Math.abs(most)) || 1;
  const bottom = Math.max(low, least - room);
  return d3.nice(bottom, Math.max(Math.min(high, most + room), bottom + room / 10), 8);
}

// Numbers stand at their values, and anything else in slots.
function xAxis(view, points, width) {
  const key = view.sweep.keys[view.x];
  const values = d3.sort(new Set(points.map((point) => point.at[view.x])));
  const numeric = key.numbers && view.kind !== "bar" && values.length > 1;
  const places = values.map((value, slot) => (numeric ? key.numbers[value] : slot));
  const [first, last] = d3.extent(places);
  const log = numeric && first > 0 && last > 30 * first;
  const labels = values.map((value) => key.labels[value].replace(/^(.{12}).{4,}(.{14})$/u, "$1…$2"));
  const slot = (width - 60) / values.length;
  const longest = (texts) => CHARACTER * d3.max(texts, (text) => text.length);
  const slanted = !numeric && longest(labels.flatMap((label) => label.split(" "))) > slot;
  const lines = numeric ? 1 : Math.ceil((1.2 * longest(labels)) / slot);
  const named = numeric && (values.length > 6 || longest(labels) > slot) ? { ticks: 4 } : {
    ticks: places.filter((_, place) => place % Math.ceil(12 / slot) === 0),
    tickFormat: (place) => labels[places.indexOf(place)],
  };
  return {
    numeric,
    slot,
    place: (point) => places[values.indexOf(point.at[view.x])],
    scale: numeric ? { type: log ? "log" : "linear", domain: [first, last], inset: 22 } : { domain: [-0.5, last + 0.5] },
    margin: 30 + (slanted ? longest(labels) : 12 * lines),
    mark: () => Plot.axisX({
      ...named,
      ...(slanted ? { tickRotate: -90 } : numeric ? {} : { lineWidth: slot / 11.5 }),
      label: key.label,
      labelAnchor: "center",
      labelArrow: false,
    }),
  };
}

// A policy has the look that it has in the figures.
function seriesOf(view, points, looks) {
  const hue = view.keysIn("hue");
  const own = hue.length === 1 && view.sweep.keys[hue[0]].looks;
  return grouped(points, hue).map(({ level, points }, number) => {
    const look = own ? own[level[0]] : looks[number];
    const symbol = { draw: (pen) => polygons(pen, look.shape, 8.5) };
    return { ...look, symbol, label: view.title(hue, level), points: new Set(points) };
  });
}

function legend(series) {
  return series.map(({ colour, symbol, label }) => {
    const marks = [Plot.dot([0], { frameAnchor: "middle", symbol, fill: colour, x: null, y: null })];
    const sample = Plot.plot({ width: 16, height: 16, margin: 0, marks });
    sample.ariaHidden = "true";
    return element("span", {}, sample, label);
  });
}

function seriesMarks(view, look, points, x, dx, barWidth, [bottom, top]) {
  const { colour, symbol } = look;
  const within = (value) => Math.min(Math.max(value, bottom), top);
  const at = { x: x.place, dx };
  const spanned = points.filter(({ low }) => low !== null);
  const ink = view.kind === "bar" ? "#1b1b1b" : colour;
  const arrows = { ...at, symbol: ARROW, fill: ink };
  return [
    view.kind === "bar" && Plot.ruleX(points, { ...at, y1: within(0), y2: "mean", stroke: colour, strokeWidth: barWidth, strokeOpacity: 0.6 }),
    x.numeric && Plot.line(x.gapped(points), { ...at, y: "mean", stroke: colour, strokeDasharray: dashed(look) }),
    Plot.ruleX(spanned, { ...at, y1: ({ low }) => within(low), y2: ({ high }) => within(high), stroke: ink }),
    Plot.dot(spanned.filter(({ high }) => high > top), { ...arrows, y: top }),
    Plot.dot(spanned.filter(({ low }) => low < bottom), { ...arrows, y: bottom, rotate: 180 }),
    Plot.dot(points.filter(({ hollow }) => !hollow), { ...at, y: "mean", symbol, fill: colour }),
    Plot.dot(points.filter(({ hollow }) => hollow), { ...at, y: "mean", symbol, fill: "white", stroke: colour }),
    Plot.dot(points.filter(({ underdelivers }) => underdelivers), { ...at, y: "mean", symbol: "times", r: 7, stroke: "black" }),
  ].filter(Boolean);
}

// Unseen buttons over the points. One without a value stands on the axis, as its runs say why.
function targets(view, points, place, onChoice, buttons) {
  const render = (index, scales, values, dimensions, context, next) => {
    const group = next(index, scales, values, dimensions, context);
    index.forEach((row, child) => {
      const [button, point] = [group.children[child], points[row]];
      button.setAttribute("role", "button");
      button.tabIndex = -1;
      button.onclick = () => onChoice(point);
      buttons.push({ button, order: view.isCurve ? [0] : [point.at[view.x], place.dx] });
    });
    return group;
  };
  const label = (point) => `${view.title(view.drawnKeys, view.drawnKeys.map((key) => point.at[key]))}: ${worded(point)}`;
  return Plot.dot(points, { ...place, fill: "transparent", title: label, className: "points", render });
}

// A panel is one stop of the Tab key, and the arrows go from point to point.
function linkByKeys(buttons) {
  const row = buttons.sort((a, b) => byLevel(a.order, b.order)).map(({ button }) => button);
  if (row.length) row[0].tabIndex = 0;
  row.forEach((button, place) => {
    const moves = { ArrowLeft: place - 1, ArrowUp: place - 1, ArrowRight: place + 1, ArrowDown: place + 1, Home: 0, End: row.length - 1 };
    button.onkeydown = (event) => {
      if (event.key === "Enter" || event.key === " ") button.onclick();
      else if (event.key in moves) row[moves[event.key]]?.focus();
      else return;
      event.preventDefault();
    };
  });
}

// A finger need not hit the point.
function nearest(buttons, { clientX, clientY }) {
  const distance = ({ button }) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  };
  return d3.least(buttons.filter((each) => distance(each) < REACH), distance)?.button;
}

// The marks of a panel's points, with their targets on top.
function pointMarks(view, own, { series, x, domain, log }, target) {
  const drawn = ({ mean }) => mean !== null && (!log || mean > 0);
  const hue = view.keysIn("hue");
  const side = hue.every((key) => key === view.x || view.panelKeys.includes(key)) ? 1 : series.length;
  const step = x.numeric ? Math.min(7, 36 / side) : Math.min(view.kind === "bar" ? 40 : 16, (0.8 * x.slot) / side);
  const [marks, above] = [[], []];
  series.forEach((each, number) => {
    const points = own.filter((point) => each.points.has(point));
    const place = { x: x.place, dx: side > 1 ? (number - (side - 1) / 2) * step : 0 };
    if (!points.length) return;
    const gapped = () => points.map((point) => (drawn(point) ? point : { ...point, mean: NaN }));
    marks.push(seriesMarks(view, each, points.filter(drawn), { ...x, gapped }, place.dx, 0.9 * step, domain));
    marks.push(Plot.text(points.filter((point) => !drawn(point)), { ...place, y: domain[0], dy: -6, fill: each.colour, text: ({ mean }) => (mean === null ? "–" : "0") }));
    const y = (point) => (drawn(point) ? point.mean : domain[0]);
    above.push(target(points, { ...place, y, r: side > 1 ? Math.min(9, 0.9 * step) : 9 }));
  });
  return [marks, above];
}

function drawPanel(view, own, shared, onChoice) {
  const [{ x, domain, log, width }, buttons] = [shared, []];
  const target = (points, place) => targets(view, points, place, onChoice, buttons);
  const marks = (view.isCurve ? curveMarks : pointMarks)(view, own, shared, target);
  const chart = Plot.plot({
    width,
    height: 190 + x.margin,
    marginLeft: 48,
    marginRight: 12,
    marginTop: 12,
    marginBottom: x.margin,
    style: { fontSize: "11px" },
    x: x.scale,
    y: { type: log ? "log" : "linear", domain, ticks: ticksOf(domain, log), tickFormat, grid: true, label: null },
    marks: [x.mark(), Plot.ruleY([view.isRatio ? 1 : domain[0]], { stroke: "#777" }), marks],
  });
  linkByKeys(buttons);
  chart.onclick = (event) => event.target.closest(".points") || nearest(buttons, event)?.onclick();
  return chart;
}

function logTicks([bottom, top]) {
  const decades = d3.range(Math.floor(Math.log10(bottom)), Math.log10(top));
  const steps = decades.length > 3 ? [1] : [1, 2, 5];
  const ticks = decades.flatMap((power) => steps.map((step) => Number(`${step}e${power}`)));
  return ticks.filter((tick) => bottom <= tick && tick <= top);
}

// Rows and columns follow their keys where they fit, and else the panels wrap.
function drawView(into, view, points, log, looks, onChoice) {
  const [rows, columns] = ["row", "col"].map((place) => grouped(points, view.keysIn(place)));
  const fitting = Math.max(1, Math.floor(into.clientWidth / NARROWEST_PANEL));
  const across = Math.min(columns.length > 1 ? columns.length : rows.length, fitting);
  const width = Math.min(640, Math.floor(into.clientWidth / across) - 8);
  const series = seriesOf(view, points, looks);
  const logX = log && view.kind === "cdf";
  const x = view.isCurve ? curveAxis(view, points, logX, width) : xAxis(view, points, width);
  const logY = log && !logX;
  const shared = { series, log: logY, width, x, domain: yDomain(view, points, logY), moments: view.moments() };
  const found = d3.group(points, (point) => String(view.panelKeys.map((key) => point.at[key])));
  const panels = d3.cross(rows, columns, (row, column) => {
    const level = [...row.level, ...column.level];
    const [own, title] = [found.get(String(level)), view.title(view.panelKeys, level)];
    if (!own) return columns.length === across && element("div");
    return element("div", { role: "group", ariaLabel: title }, element("p", {}, title), drawPanel(view, own, shared, onChoice));
  });
  const grid = element("div", { className: "panels" }, panels);
  grid.style.gridTemplateColumns = `repeat(${across}, ${width}px)`;
  const base = view.isRatio ? ` to ${view.sweep.keys[view.series].labels[view.sweep.base]}` : "";
  into.replaceChildren(element("p", { className: "legend" }, element("b", {}, view.estimates.label + base), legend(series)), grid);
}

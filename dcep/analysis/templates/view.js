// A choice of measure, axes and filter, and the points that it shows. Their estimates come from explorer/.
// Keys and their values are known by number. Every key is drawn or has one value, so nothing is averaged.

const PLACES = [["hue", "Colour"], ["row", "Rows"], ["col", "Columns"]];
const WORDS = { "": null, inf: Infinity, "-inf": -Infinity, true: true, false: false };

const ENDINGS = { ratio: "_relative", cdf: "_cdf", time: "_over_time" }; // of files' names

// Bars have the numbers of points.
const viewOf = (measure, kind) => measure.views[kind === "bar" ? "line" : kind];

// Of a line of a CSV: its `text` by column, and the same as values.
function parsed(columns, line) {
  const text = Object.fromEntries(d3.zip(columns, line.split(",")));
  const values = Object.entries(text).map(([name, word]) => [name, word in WORDS ? WORDS[word] : Number(word)]);
  return { ...Object.fromEntries(values), text };
}

const byLevel = (a, b) => a.map((value, place) => value - b[place]).find(Boolean) ?? 0;

// The combinations of these keys' values that occur, each with its points.
function grouped(points, keys) {
  const groups = d3.group(points, (point) => String(keys.map((key) => point.at[key])));
  const found = Array.from(groups.values(), (own) => ({ level: keys.map((key) => own[0].at[key]), points: own }));
  return found.sort((a, b) => byLevel(a.level, b.level));
}

class View {
  constructor(sweep) {
    const { keys, places } = sweep;
    this.sweep = sweep;
    this.series = keys.length - 1;
    this.measure = sweep.measures[0];
    this.kind = "line";
    this.log = null; // by the values
    this.x = Math.max(0, keys.findIndex(({ name }) => name === places.x));
    this.places = keys.map(({ name }) => ["hue", "row"].find((place) => places[place].includes(name)) ?? "col");
    this.chosen = keys.map(({ name, labels }) => new Set(places.fixed.includes(name) ? [0] : labels.keys()));
  }

  get isRatio() {
    return this.kind === "ratio";
  }

  // A curve has an x axis of its own.
  get isCurve() {
    return this.kind === "cdf" || this.kind === "time";
  }

  // The column that a logarithmic axis is for.
  get measured() {
    return this.kind === "cdf" ? "value" : "mean";
  }

  // Over time, those with the narrowest bins that every chosen point has.
  get estimates() {
    const found = viewOf(this.measure, this.kind);
    if (this.kind !== "time") return found;
    const { compared } = this;
    return found.find(({ rows }) => compared.every(({ index }) => rows[index].length));
  }

  measuresOf(kind) {
    return this.sweep.measures.filter((measure) => viewOf(measure, kind));
  }

  showAs(kind) {
    if (!viewOf(this.measure, kind)) this.measure = this.measuresOf(kind)[0];
    Object.assign(this, { kind, log: null });
  }

  // A ratio's baseline must share its panel, and a key with one value needs no place.
  placeOf(key) {
    if (key === this.x && !this.isCurve) return "x";
    if (key === this.series) return this.isRatio ? "hue" : this.places[key];
    return this.chosen[key].size > 1 ? this.places[key] : null;
  }

  keysIn(place) {
    const keys = [...this.sweep.keys.keys()].filter((key) => this.placeOf(key) === place);
    return place === "hue" && !keys.length ? [this.series] : keys;
  }

  get panelKeys() {
    return [...this.keysIn("row"), ...this.keysIn("col")];
  }

  get drawnKeys() {
    return [...new Set([...this.panelKeys, ...this.keysIn("x"), ...this.keysIn("hue")])];
  }

  title(keys, level) {
    return keys.map((key, place) => this.sweep.keys[key].titles[level[place]]).join(" · ");
  }

  // With the baseline's, if any.
  get compared() {
    const { points, base } = this.sweep;
    const wanted = (value, key) => this.chosen[key].has(value) || (this.isRatio && key === this.series && value === base);
    return points.filter((point) => point.at.every(wanted));
  }

  // In the order of the CSV. Whether a cost came with too little delivery depends on the panel.
  points() {
    const { columns, rows } = this.estimates;
    const others = (point) => String(point.at.slice(0, -1));
    const shown = grouped(this.compared, this.panelKeys).flatMap(({ points }) => {
      const enough = d3.max(points, (point) => point.enough);
      const short = (point) => point?.delivery === 0 || (point?.delivery ?? Infinity) < enough;
      const bases = d3.index(points.filter((point) => this.isRatio && point.at.at(-1) === this.sweep.base), others);
      return points.flatMap((source) => rows[source.index].map((line) => {
        const point = { ...parsed(columns, line), at: source.at, source };
        if (this.measure.cost && "underdelivers" in point) {
          point.underdelivers = short(source) || short(bases.get(others(source)));
          point.text.underdelivers = String(point.underdelivers);
        }
        return point;
      }));
    });
    return grouped(shown, this.drawnKeys).flatMap(({ points }) => points);
  }

  // The migrations, reconfigurations and faults.
  moments() {
    if (this.kind !== "time") return [];
    const { columns, rows } = this.sweep.moments;
    return this.compared.flatMap((source) => rows[source.index].map((line) => ({ ...parsed(columns, line), at: source.at, source })));
  }

  isLog(points) {
    const values = points.map((point) => point[this.measured]).filter((value) => value !== null);
    if (!this.mayBeLog(points)) return false;
    const [least, most] = d3.extent(values.filter(Boolean));
    const apart = values.every(Boolean) && most > (this.isRatio ? 4 : 30) * least;
    return this.log ?? (apart && (this.isCurve ? this.kind === "cdf" : !this.estimates.span));
  }

  mayBeLog(points) {
    const values = points.map((point) => point[this.measured]);
    return this.kind !== "bar" && values.some((value) => value > 0) && !values.some((value) => value < 0);
  }

  // What `dcep plot` would refuse too.
  excess(limits) {
    const count = (keys) => grouped(this.compared, keys).length;
    const [rows, columns] = [count(this.keysIn("row")), count(this.keysIn("col"))];
    const wraps = this.keysIn("col").length === 1 && rows === 1;
    const sizes = {
      panels: rows * columns,
      columns: wraps ? 1 : columns,
      series: count(this.keysIn("hue")),
      "values along x": count(this.keysIn("x")),
      "points in a column": count([...this.keysIn("x"), ...this.keysIn("hue"), ...this.keysIn("row")]),
    };
    const what = Object.keys(sizes).find((name) => sizes[name] > limits[name]);
    return what && `This view has ${rounded(sizes[what])} ${what}, and the limit is ${limits[what]}. Untick some values.`;
  }

  command(log) {
    const { keys, options, base } = this.sweep;
    const setting = (key, values) => `${keys[key].name}=${values.map((value) => keys[key].words[value]).join(",")}`;
    const words = ["dcep", "plot", archive.path, ...options, "--y", this.measure.name, "--kind", this.kind];
    for (const place of ["x", "hue", "row", "col"]) {
      for (const key of this.keysIn(place)) words.push(`--${place}`, keys[key].name);
    }
    this.chosen.forEach((values, key) => {
      if (values.size < keys[key].labels.length) words.push("--where", setting(key, d3.sort(values)));
    });
    if (this.isRatio) words.push("--against", setting(this.series, [base]));
    return shell(words, log ? "--log" : "--no-log", "--out", `${this.name}.pdf`);
  }

  get name() {
    return this.measure.name + (ENDINGS[this.kind] ?? "");
  }

  csv(points) {
    const keys = this.drawnKeys.map((key) => [key, this.sweep.keys[key]]);
    const { csv: measure, columns: every } = this.estimates;
    const columns = every.filter((name) => name !== "hollow");
    const lines = [...points, ...this.moments()].map(({ at, text }) => [
      text.moment ? "," : measure,
      ...keys.map(([key, { csv }]) => csv[at[key]]),
      ...columns.map((name) => text[name]),
    ]);
    const header = ["measure", "metric", ...keys.map(([, { name }]) => name), ...columns];
    return [header, ...lines].map((line) => `${line.join(",")}\n`).join("");
  }
}

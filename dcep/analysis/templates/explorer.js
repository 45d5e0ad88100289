// The explorer's controls, and all that follows from them.

const MAX_LISTED = 500; // rows of a view's table

const labelled = (text, control) => element("label", {}, element("span", {}, text), control);

class Explorer {
  constructor(data) {
    this.data = data;
    for (const sweep of data.sweeps) {
      let first = 0; // of a point's runs, among the sweep's
      sweep.points.forEach((point, index) => {
        Object.assign(point, { index, first });
        first += point.runs.length;
      });
    }
    this.views = data.sweeps.map((sweep) => new View(sweep));
    this.view = this.views[0];
    byId("view-table").ontoggle = () => this.list();
    byId("view-csv").onclick = () => download(`${this.view.name}.csv`, this.view.csv(this.points));
    byId("view-pdf").onclick = () => printAlone(byId("chart"), this.view.name);
    addEventListener("resize", () => byId("chart").clientWidth !== this.width && this.update());
    this.update();
  }

  // A handler that makes a change, and then shows it.
  changing(change) {
    return (value) => {
      change(value);
      this.update();
    };
  }

  update() {
    const { view } = this;
    const focused = document.activeElement.id;
    const scrolled = Array.from(document.querySelectorAll("#keys .values"), (list) => list.scrollTop);
    this.points = view.points();
    const log = view.isLog(this.points);
    byId("controls").replaceChildren(...this.controls(log));
    byId("keys").replaceChildren(...view.sweep.keys.map((_, key) => this.keyControls(key)));
    document.querySelectorAll("#keys .values").forEach((list, key) => (list.scrollTop = scrolled[key] ?? 0));
    if (focused) byId(focused)?.focus({ preventScroll: true });

    const problem = this.points.length ? view.excess(this.data.limits) : "No runs have the values that are ticked.";
    byId("view-note").textContent = problem || this.note(log);
    byId("view-outputs").hidden = Boolean(problem);
    this.width = byId("chart").clientWidth;
    if (problem) return byId("chart").replaceChildren();
    drawView(byId("chart"), view, this.points, log, this.data.looks, (point) => this.open(point));
    byId("view-command").replaceChildren(commandLine(view.command(log)));
    this.list();
  }

  controls(log) {
    const { view } = this;
    const { keys, measures, main, base } = view.sweep;
    const kinds = Object.entries({
      line: "Points and lines",
      bar: "Bars",
      ratio: `Ratios to ${keys[view.series].labels[base]}`,
      cdf: "CDF of delays",
      time: "Over time",
    }).filter(([kind]) => view.measuresOf(kind).length);
    const named = [...measures.slice(0, main), ...d3.sort(measures.slice(main), ({ label }) => label)].filter((each) => viewOf(each, view.kind));
    const sweeps = this.views.map(({ sweep }, number) => [number, sweep.title]);
    const choose = (id, options, chosen, change) => select(id, options, chosen, this.changing(change));
    const scale = checkbox("log", "Logarithmic", log, this.changing((wanted) => (view.log = wanted)));
    scale.control.disabled = !view.mayBeLog(this.points);
    return [
      sweeps.length > 1 && labelled("Sweep", choose("sweep", sweeps, this.views.indexOf(view), (number) => (this.view = this.views[number]))),
      labelled("Measure", choose("measure", named.map(({ name, label }) => [name, label]), view.measure.name, (name) => {
        view.measure = measures.find((each) => each.name === name);
        view.log = null;
      })),
      !view.isCurve && labelled("X axis", choose("x", keys.map(({ name, label }) => [name, label]), keys[view.x].name, (name) => {
        const key = keys.findIndex((each) => each.name === name);
        if (view.x !== view.series && key !== view.series) view.places[view.x] = view.places[key];
        view.x = key;
      })),
      labelled("Shown as", choose("kind", kinds, view.kind, (kind) => view.showAs(kind))),
      scale,
    ].filter(Boolean);
  }

  keyControls(key) {
    const { view } = this;
    const [{ label, labels, name }, chosen, place] = [view.sweep.keys[key], view.chosen[key], view.placeOf(key)];
    const forced = place === "x" ? "X axis" : !place ? "Fixed" : view.isRatio && key === view.series ? "Colour" : null;
    const places = select(`place-${name}`, forced ? [["", forced]] : PLACES, place, this.changing((to) => (view.places[key] = to)));
    Object.assign(places, { disabled: Boolean(forced), ariaLabel: `Place of ${label}` });
    const all = checkbox(`all-${name}`, "All", chosen.size === labels.length, this.changing((on) => {
      view.chosen[key] = new Set(on ? labels.keys() : []);
    }));
    const values = labels.map((text, value) =>
      checkbox(`value-${name}-${value}`, text, chosen.has(value), this.changing((on) => chosen[on ? "add" : "delete"](value))),
    );
    const list = element("div", { className: "values" }, labels.length > 3 && all, values);
    return element("fieldset", {}, element("legend", {}, label), places, list);
  }

  note(log) {
    const { view, points } = this;
    const some = (test, text) => (points.some(test) ? text : null);
    return [
      view.kind === "cdf" ? "The delays of all seeds' events together." : view.measure.pooled ? "Percentiles of all seeds' events together."
        : view.isRatio ? "Ratios of means on the same seeds." : "Means over seeds.",
      some(({ low }) => Number.isFinite(low), `Intervals are 95 %${view.isRatio ? ", paired and uncorrected" : ""}, and ${view.isCurve ? "are cut" : "end in an arrow"} where they run off the axis.`),
      view.moments().length && "Along the top, of all seeds: ▽ a migration, ◇ a reconfiguration, × a fault.",
      some(({ underdelivers }) => underdelivers, "What is crossed (†) is no gain: it came with too little delivery for its panel."),
      some(({ hollow }) => hollow, "A hollow delay rests on few events."),
      some(({ mean }) => mean === null, `A ${view.isCurve ? "gap" : "dash on the axis"} had too little to measure.`),
      some(({ mean }) => log && mean === 0, `${view.isCurve ? "The axis" : "A 0 on the axis"} stands for the value 0.`),
      `Choose a ${view.isCurve ? "curve's marker" : "point"} for its runs, with the mouse or with Tab, the arrows and Enter.`,
      view.sweep.omitted ? `To keep the page small, ${view.sweep.omitted} more measures are left to dcep plot.` : null,
      ...["cdf", "time"].map((kind) => !view.measuresOf(kind).length && `The page does not hold what dcep plot --kind ${kind} draws.`),
    ].filter(Boolean).join(" ");
  }

  list() {
    const [{ view, points }, details] = [this, byId("view-table")];
    const keys = view.drawnKeys.map((key) => [key, view.sweep.keys[key]]);
    const rows = (details.open ? points.slice(0, MAX_LISTED) : []).map((point) => [
      ...keys.map(([key, { labels }]) => labels[point.at[key]]),
      worded(point),
      element("button", { type: "button", onclick: () => this.open(point) }, `${point.source.runs.length} runs`),
    ]);
    const cut = points.length > MAX_LISTED && element("p", { className: "quiet" }, `The first ${MAX_LISTED}. The CSV has all.`);
    const listed = table([...keys.map(([, { label }]) => label), view.estimates.label, "Runs"], rows);
    details.querySelector(".wide").replaceChildren(...[cut, listed].filter(Boolean));
  }

  open(point) {
    const { sweep, measure, estimates } = this.view;
    showRuns(this.data, sweep, point.source, measure, `${estimates.label}: ${worded(point)}`);
  }
}

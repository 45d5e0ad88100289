// The marks of CDFs and time series. A curve is one point of the sweep, and its marker leads to the runs.

const MOMENTS = { migration: { symbol: "triangle", rotate: 180 }, reconfiguration: { symbol: "diamond" }, fault: { symbol: "times" } };

function curveAxis(view, points, log, width) {
  const column = view.kind === "cdf" ? "value" : "time_s";
  const [least, most = 1] = d3.extent(points, (point) => (log && !point[column] ? null : point[column]));
  const domain = log ? [least / 1.2, most * 1.2] : [0, (column === "time_s" ? most + least : most) || 1];
  return {
    place: (point) => Math.max(point[column], domain[0]), // 0 stands at the start of a logarithmic axis
    scale: { type: log ? "log" : "linear", domain, inset: 6 },
    margin: 42,
    mark: () => Plot.axisX({
      ticks: ticksOf(domain, log).filter((_, place, all) => place % Math.ceil((50 * all.length) / width) === 0),
      tickFormat,
      label: view.estimates.across,
      labelAnchor: "center",
      labelArrow: false,
    }),
  };
}

function curveMarks(view, own, { series, x, domain: [bottom, top], moments }, target) {
  const column = view.kind === "cdf" ? "share" : "mean";
  const within = (value) => (value === null ? NaN : Math.min(Math.max(value, bottom), top));
  const at = { x: x.place, y: (point) => within(point[column]) };
  const [marks, above] = [[], []];
  series.forEach((look, number) => {
    const points = own.filter((point) => look.points.has(point));
    if (!points.length) return;
    const known = points.filter((point) => point[column] !== null);
    const line = { ...at, stroke: look.colour, strokeDasharray: dashed(look) };
    if (view.kind === "cdf") {
      marks.push(Plot.line([...known.slice(0, 1).map((first) => ({ ...first, share: 0 })), ...known], { ...line, curve: "step-after" }));
    } else {
      marks.push(
        Plot.areaY(points, { x: x.place, y1: ({ low }) => within(low), y2: ({ high }) => within(high), fill: look.colour, fillOpacity: 0.12 }),
        Plot.line(points, line),
        Plot.dot(known, { ...at, r: 1.2, fill: look.colour }), // a bin between empty ones has no line
        Object.entries(MOMENTS).map(([name, sign], row) => Plot.dot(
          moments.filter(({ source, text }) => source === points[0].source && text.moment === name),
          { ...sign, x: "time_s", frameAnchor: "top", dy: 8 * row - 7, r: 2.5, stroke: look.colour, strokeWidth: 1 },
        )),
      );
    }
    // Markers are staggered, as curves may coincide. One without values stands on the axis.
    const marked = [known[Math.floor((known.length * (number + 1)) / (series.length + 1))] ?? points[0]];
    const place = known.length ? at : { x: x.scale.domain[0], y: bottom, dx: 12 * number };
    marks.push(Plot.dot(marked, { ...place, symbol: look.symbol, fill: look.colour }));
    marks.push(Plot.dot(marked.filter(({ underdelivers }) => underdelivers), { ...place, symbol: "times", r: 7, stroke: "black" }));
    above.push(target(marked, { ...place, r: 5 }));
  });
  return [marks, above];
}

// The legend, drawn with the map's own glyphs. It lists only what these runs have.

function buildLegend(runs) {
  const centre = [11, 10];
  const [left, right] = [
    [1, 10],
    [21, 10],
  ];
  const blue = kindColour("event");
  const any = (table, holds = () => true) => runs.some((run) => (run[table].rows ?? run[table]).some(holds));
  const glyph =
    (name, ...rest) =>
    (pen) =>
      GLYPHS[name](pen, centre, ...rest);
  const role = (name) => [name, any("nodes", (node) => roleOf(node) === name), glyph(name)];
  const area = (pen) => GLYPHS.area(pen, (path) => path.arc(...centre, 8, 0, 2 * Math.PI));
  const bar = (fill) => (pen) => pen.box(6, 5, 10, 10, { fill });
  const entries = [
    ...["sink", "source", "one of many sources", "producer", "ferry"].map(role),
    ...Object.entries(STATIONS).map(([name, draw]) => [
      name,
      any("nodes", (node) => stationOf(node) === name),
      (pen) => draw(pen, centre, 0.55),
    ]),
    ["operator", any("stays", (stay) => !stay.on_producer), glyph("chip", "1")],
    [
      "with its own operators",
      any("stays", (stay) => stay.on_producer),
      (pen) => [glyph("one of many sources")(pen), glyph("instance")(pen)],
    ],
    [
      "inactive or moving",
      any("pauses") || any("migrations") || (any("stays") && any("faults", isDown)),
      glyph("chip", "1", { active: false }),
    ],
    [
      "other queries'",
      runs.some((run) => run.queries.length > 1),
      glyph("chip", "+2", { colour: COLOURS.relay }),
    ],
    [
      "migrating",
      any("migrations"),
      (pen) => pen.line(left, right, { stroke: COLOURS.operator, width: 2, dash: [6, 4] }),
    ],
    ["link", true, (pen) => pen.line(left, right, { stroke: COLOURS.link, width: 1.5 })],
    ["wired link", any("wires"), (pen) => pen.line(left, right, LINES.wire)],
    ["attachment", any("attachments"), (pen) => pen.line(left, right, LINES.attachment)],
    [
      "hop",
      any("hops", (hop) => !hop.broadcast),
      (pen) => [GLYPHS.hop(pen, left, right, blue), GLYPHS.dot(pen, centre, blue)],
    ],
    [
      "cellular hop",
      any("hops", (hop) => hop.cellular),
      (pen) => GLYPHS.hop(pen, left, right, blue, 1, true),
    ],
    ["bundle of events", any("hops", (hop) => hop.bundled), glyph("bundle", blue, 3)],
    ["lost hop", any("hops", (hop) => hop.lost), glyph("loss")],
    ["broadcast", any("hops", (hop) => hop.broadcast), glyph("broadcast", 7, blue)],
    ["carried copies", any("carried"), glyph("carried")],
    ["crashed or flat", any("faults", isDown), glyph("down")],
    ["outage or scarcity", any("faults", (fault) => !isDown(fault)), glyph("impaired")],
    ["proximity", any("proximities"), area],
    ["range", any("ranges"), area],
    ["chosen event's way", any("events"), (pen) => pen.line(left, right, TRAIL.behind)],
    ["has a part of it", any("events"), glyph("holder", 7)],
    ["hop that failed", any("steps", isFailure), (pen) => GLYPHS.failure(pen, left, right)],
    ["detection", any("detections"), glyph("detection", 7)],
    ["detected, when notified", any("detections"), glyph("detected")],
    ["false", any("falsehoods"), glyph("detected", COLOURS.false)],
    ["missed, when due", any("misses"), glyph("missed")],
    ...[...CHANGES.keys()].map((kind) => [
      kind,
      any("changes", (row) => row.kind === kind),
      glyph("change", kind),
    ]),
    ["all hops", any("bins"), bar(COLOURS.traffic)],
    ["lost ones", any("bins", (bin) => bin.lost), bar(COLOURS.lostTraffic)],
  ];
  for (const [name, present, draw] of entries) {
    if (!present) continue;
    const canvas = element("canvas", { ariaHidden: "true" });
    byId("legend").append(element("li", {}, canvas, name));
    draw(new Pen(canvas).begin());
  }
}

// Draws a scene, from the areas at the back to the nodes in front.

const MAX_LABELLED = 70; // with more nodes in view, only those with a part in the run are labelled
const MANY_SOURCES = 30; // more are drawn smaller
const MANY_LINKS = 500;
const MAX_LINKS_DRAWN = 6000;
const CHIP = { width: 17, height: 14, perRow: 4, most: 12 };

Object.assign(GLYPHS, {
  relay: (pen, at) => pen.circle(at, 4.5, { fill: COLOURS.relay, stroke: COLOURS.paper }),
  sink: (pen, at) => pen.polygon(at, 9, 4, 0, { fill: COLOURS.ink, stroke: COLOURS.paper }),
  source: (pen, at, small = false) =>
    pen.polygon(at, small ? 4.5 : 7.5, 4, Math.PI / 4, { fill: COLOURS.source, stroke: COLOURS.ink }),
  "one of many sources": (pen, at) => GLYPHS.source(pen, at, true),
  instance: (pen, at) => pen.circle(at, 2, { fill: COLOURS.operator }),
  producer: (pen, at) =>
    pen.polygon(at, 9, 3, -Math.PI / 2, { fill: COLOURS.producer, stroke: COLOURS.paper }),
  down(pen, at) {
    pen.circle(at, 6, { fill: COLOURS.paper, stroke: COLOURS.ink });
    pen.cross(at, 3, { stroke: COLOURS.ink, width: 1.5 });
  },
  impaired: (pen, at) => pen.circle(at, 9, { stroke: COLOURS.false, width: 2, dash: [3, 2] }),
  detection: (pen, at, radius, alpha = 1) =>
    pen.circle(at, radius, { stroke: COLOURS.detected, width: 2.5, alpha }),
  chip(pen, [x, y], text, { active = true, colour = COLOURS.operator, width = CHIP.width } = {}) {
    const style = {
      fill: active ? colour : COLOURS.paper,
      stroke: active ? COLOURS.paper : colour,
      corner: 3,
    };
    pen.box(x - width / 2, y - CHIP.height / 2, width, CHIP.height, style);
    pen.text(text, [x, y + 0.5], { fill: active ? COLOURS.paper : colour, size: 10, bold: true });
  },
  area(pen, trace, strong = true) {
    if (strong) pen.paint({ fill: COLOURS.area, alpha: 0.07 }, trace);
    pen.paint({ stroke: COLOURS.area, alpha: strong ? 0.8 : 0.3, dash: strong ? [] : [4, 4] }, trace);
  },
});

const PARTS = ["sink", "producer", "source"]; // whose nodes stand out
const ROLES = [...PARTS, "one of many sources", "relay"];

function roleOf(node) {
  if (node.sink || node.producer) return node.sink ? "sink" : "producer";
  return node.streams === null ? "relay" : node.of_many ? "one of many sources" : "source";
}

function drawAreas(pen, scene, project, scale, query) {
  const circle = (centre, radius) => (path) =>
    path.arc(...project(centre), Math.abs(radius) * scale, 0, 2 * Math.PI);
  for (const range of scene.ranges)
    GLYPHS.area(pen, circle([range.x_m, range.y_m], range.radius_m), range.query_id === query);
  for (const area of scene.proximities) {
    const anchor = area.x_m === null ? scene.places[area.producer] : [area.x_m, area.y_m];
    if (!anchor) continue;
    const lowerLeft = project([anchor[0] - area.reference_x_m, anchor[1] - area.reference_y_m]);
    const rectangle = (path) => path.rect(...lowerLeft, area.width_m * scale, -area.height_m * scale);
    GLYPHS.area(pen, area.radius_m === null ? rectangle : circle(anchor, area.radius_m));
  }
}

/** Gives whether there were too many to draw all. */
function drawLinks(pen, { links }, points) {
  const every = Math.ceil(links.length / MAX_LINKS_DRAWN);
  const width = links.length > MANY_LINKS ? 1 / devicePixelRatio : 1; // a hairline is much cheaper
  pen.paint({ stroke: COLOURS.link, width }, (path) => {
    links.forEach(({ a, b }, index) => {
      if (index % every || !points[a] || !points[b]) return;
      path.moveTo(...points[a]);
      path.lineTo(...points[b]);
    });
  });
  return every > 1;
}

/** Those in view, with the relays last. */
function nodesInView(pen, run, points) {
  const inView = ([x, y]) => x > -20 && x < pen.width + 20 && y > -20 && y < pen.height + 20;
  const byRole = grouped(
    run.nodes.filter(({ node }) => points[node] && inView(points[node])),
    roleOf,
  );
  return ROLES.flatMap((role) => byRole.get(role) ?? []);
}

function drawNodes(pen, nodes, scene, points) {
  const crowd = nodes.filter((node) => roleOf(node) === "source").length > MANY_SOURCES;
  const inOrder = nodes.toReversed().sort((a, b) => Boolean(stationOf(a)) - Boolean(stationOf(b)));
  for (const node of inOrder) {
    const [station, sign] = [stationOf(node), scene.down.has(node.node) ? "down" : roleOf(node)];
    if (station) STATIONS[station](pen, points[node.node], 1);
    if (sign !== "relay" || !station) GLYPHS[sign](pen, points[node.node], crowd);
  }
  for (const fault of scene.faults)
    if (!isDown(fault) && points[fault.node]) GLYPHS.impaired(pen, points[fault.node]);
}

/** A label that would cover an earlier one is left out. */
function drawLabels(pen, nodes, points) {
  const taken = [];
  const hasPart = (node) => PARTS.includes(roleOf(node)) || stationOf(node) !== null;
  const stations = nodes.filter(stationOf);
  const all = [...stations, ...nodes.filter((node) => !stationOf(node))];
  const few = [all, all.filter(hasPart), stations].find((some) => some.length <= MAX_LABELLED);
  for (const node of few ?? []) {
    const bold = hasPart(node);
    const below = stationOf(node) ? 20 : bold ? 16 : 13;
    const text =
      shortened(String(node.label), 14) + (node.streams === null ? "" : ` · ${shortened(node.streams, 9)}`);
    const [x, y, half] = [points[node.node][0], points[node.node][1] + below, 3.3 * text.length + 2];
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 11))
      continue;
    taken.push({ x, y, half });
    pen.text(text, [x, y], {
      size: bold ? 11 : 10,
      bold,
      fill: bold ? COLOURS.ink : COLOURS.quiet,
      halo: true,
    });
  }
}

/** The chosen query's are numbered as in its tree. All others are counted, in grey. */
function drawOperators(pen, scene, points, state) {
  for (const [node, stays] of grouped(
    scene.stays.filter((stay) => ofChosenQuery(state, stay) && !stay.on_producer),
    (stay) => stay.node,
  )) {
    if (!points[node]) continue;
    const own = stays
      .filter((stay) => stay.query_id === state.query)
      .sort((a, b) => a.operator_id - b.operator_id)
      .slice(0, CHIP.most);
    const [x, y] = points[node];
    const rows = Math.ceil(own.length / CHIP.perRow);
    own.forEach((stay, index) => {
      const [row, column] = [Math.floor(index / CHIP.perRow), index % CHIP.perRow];
      const across = Math.min(CHIP.perRow, own.length - row * CHIP.perRow);
      const at = [x + (column - (across - 1) / 2) * CHIP.width, y - 17 - row * CHIP.height];
      GLYPHS.chip(pen, at, String(stay.operator_id), { active: stay.active });
    });
    if (stays.length > own.length) {
      const text = `+${stays.length - own.length}`;
      GLYPHS.chip(pen, [x, y - 17 - rows * CHIP.height], text, {
        colour: COLOURS.relay,
        width: 7 * text.length + 5,
      });
    }
  }
}

/** A dot in each producer that runs operators of its own: a chip for each would bury the map. */
function drawInstances(pen, scene, points, state) {
  const own = scene.stays.filter((stay) => stay.on_producer && ofChosenQuery(state, stay));
  for (const [node, [stay]] of grouped(own, (each) => each.node))
    if (points[node] && stay.active) GLYPHS.instance(pen, points[node]);
}

function drawMigrations(pen, { time, migrations }, points) {
  for (const move of migrations) {
    const [from, to] = [points[move.origin], points[move.destination]];
    if (!from || !to) continue;
    const style = { stroke: COLOURS.operator, width: 2, dash: [6, 4] };
    const heading = Math.atan2(to[1] - from[1], to[0] - from[0]);
    pen.line(from, to, style);
    pen.polygon(between(to, from, Math.min(0.5, 14 / distance(from, to))), 7, 3, heading, {
      fill: COLOURS.operator,
    });
    if (time < move.end)
      GLYPHS.chip(pen, between(from, to, 0.5), String(move.operator_id), { active: false });
  }
}

function drawDetections(pen, { time, linger, detections }, points) {
  for (const detection of freshest(detections, (each) => each.node)) {
    const age = (time - detection.time) / linger;
    if (points[detection.node]) GLYPHS.detection(pen, points[detection.node], 9 + 7 * age, 1 - 0.8 * age);
  }
}

function drawMiss(pen, { miss, losing }, points) {
  const at = losing && points[miss.node];
  if (!at) return;
  if (points[miss.other]) {
    pen.line(at, points[miss.other], { stroke: COLOURS.lost, width: 1.5, dash: [4, 4] });
    pen.circle(points[miss.other], 12, { stroke: COLOURS.lost, width: 1.5, dash: [3, 3] });
  }
  pen.circle(at, 22, { fill: COLOURS.lost, alpha: 0.14 });
  pen.circle(at, 22, { stroke: COLOURS.lost, width: 2 });
  pen.text("lost here", [at[0], at[1] + 33], { fill: COLOURS.lost, size: 12, bold: true, halo: true });
}

function drawScale(pen, scale) {
  const metres = roundStep(100 / scale);
  const y = pen.height - 10;
  pen.line([10, y], [10 + metres * scale, y], { stroke: COLOURS.quiet, width: 2 });
  pen.text(`${counted(metres)} m`, [16 + metres * scale, y], { align: "left", halo: true });
}

/** Gives where each node was drawn. */
function drawMap(pen, run, scene, camera, state) {
  const project = (place) => camera.project(place, pen);
  const scale = camera.scale(pen.begin());
  const points = scene.places.map((place) => place && project(place));
  drawAreas(pen, scene, project, scale, state.query);
  const manyLinks = drawLinks(pen, scene, points);
  drawBackhaul(pen, scene, points);
  const crowded = drawTraffic(pen, scene, points) || manyLinks;
  drawTrail(pen, scene, points);
  drawMigrations(pen, scene, points);
  drawDetections(pen, scene, points);
  const nodes = nodesInView(pen, run, points);
  drawLabels(pen, nodes, points);
  drawMiss(pen, scene, points);
  drawCarried(pen, scene, points);
  drawOperators(pen, scene, points, state);
  drawNodes(pen, nodes, scene, points);
  drawInstances(pen, scene, points, state);
  if (run.positioned) drawScale(pen, scale);
  else pen.text("No positions: laid out by contact", [10, pen.height - 10], { align: "left", halo: true });
  const remark = scene.over
    ? `This run ended at ${inSeconds(run.end)}`
    : crowded
      ? "Too crowded to draw all links and hops"
      : "";
  pen.text(remark, [pen.width - 10, 12], { align: "right", bold: true, halo: true });
  return points;
}

// Draws a scene, from the areas at the back to the nodes in front.

const MAX_LABELLED = 70; // with more nodes in view, only those with a part in the run are labelled
const MANY_SOURCES = 30; // more are drawn smaller
const MAX_AVOIDED = 150; // with more nodes in view, words may cover relays
const MANY_LINKS = 500;
const MAX_LINKS_DRAWN = 6000;
const ZOOM_BUTTONS = [90, 36]; // the corner that they take

Object.assign(GLYPHS, {
  relay: (pen, at) => pen.circle(at, 4.5, { fill: COLOURS.relay, stroke: COLOURS.paper }),
  sink: (pen, at) => pen.polygon(at, 9, 4, 0, { fill: COLOURS.ink, stroke: COLOURS.paper }),
  source: (pen, at, small = false) =>
    pen.polygon(at, small ? 4.5 : 7.5, 4, Math.PI / 4, { fill: COLOURS.source, stroke: COLOURS.ink }),
  "one of many sources": (pen, at) => GLYPHS.source(pen, at, true),
  ferry(pen, [x, y]) {
    const hull = [
      [-9, -1],
      [-4, -1],
      [-4, -6],
      [4, -6],
      [4, -1],
      [9, -1],
      [5, 6],
      [-5, 6],
    ];
    pen.paint({ fill: COLOURS.carried, stroke: COLOURS.paper }, (path) => {
      for (const [right, down] of hull) path.lineTo(x + right, y + down);
      path.closePath();
    });
  },
  producer: (pen, at) =>
    pen.polygon(at, 9, 3, -Math.PI / 2, { fill: COLOURS.producer, stroke: COLOURS.paper }),
  down(pen, at) {
    pen.circle(at, 6, { fill: COLOURS.paper, stroke: COLOURS.ink });
    pen.cross(at, 3, { stroke: COLOURS.ink, width: 1.5 });
  },
  impaired: (pen, at) => pen.circle(at, 9, { stroke: COLOURS.false, width: 2, dash: [3, 2] }),
  detection: (pen, at, radius, alpha = 1) =>
    pen.circle(at, radius, { stroke: COLOURS.detected, width: 2.5, alpha }),
  area(pen, trace, strong = true) {
    if (strong) pen.paint({ fill: COLOURS.area, alpha: 0.07 }, trace);
    pen.paint({ stroke: COLOURS.area, alpha: strong ? 0.8 : 0.3, dash: strong ? [] : [4, 4] }, trace);
  },
});

const PARTS = ["sink", "producer", "source", "ferry"]; // whose nodes stand out
const ROLES = [...PARTS, "one of many sources", "relay"];

function roleOf(node) {
  if (node.sink || node.producer) return node.sink ? "sink" : "producer";
  if (node.streams === null) return node.ferry ? "ferry" : "relay";
  return node.of_many ? "one of many sources" : "source";
}

/** Of its sign. */
const radiusOf = (node) => (stationOf(node) ? 13 : PARTS.includes(roleOf(node)) ? 8 : 5);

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

/** A relay's label is left out if there is no room right beside it. Gives the nodes whose cargo is yet to be counted. */
function drawLabels(room, nodes, cargo, points) {
  const hasPart = (node) => PARTS.includes(roleOf(node)) || stationOf(node) !== null;
  const stations = nodes.filter(stationOf);
  const all = [...stations, ...nodes.filter((node) => !stationOf(node))];
  const few = [all, all.filter(hasPart), stations].find((some) => some.length <= MAX_LABELLED);
  const ferries = new Set(few?.filter((node) => node.ferry));
  for (const node of few ?? []) {
    const bold = hasPart(node);
    const text =
      shortened(String(node.label), 14) + (node.streams === null ? "" : ` · ${shortened(node.streams, 9)}`);
    const style = { size: bold ? 11 : 10, bold, fill: bold ? COLOURS.ink : COLOURS.quiet };
    if (node.ferry) drawFerryLabel(room, points[node.node], text, cargo.get(node.node) ?? []);
    else
      room.write(text, points[node.node], style, {
        side: "below",
        gap: radiusOf(node) + 1,
        rings: bold ? 4 : 2,
      });
  }
  return nodes.filter((node) => !ferries.has(node));
}

function drawDetections(pen, { time, linger, detections }, points) {
  for (const detection of freshest(detections, (each) => each.node)) {
    const age = (time - detection.time) / linger;
    if (points[detection.node]) GLYPHS.detection(pen, points[detection.node], 9 + 7 * age, 1 - 0.8 * age);
  }
}

function drawScale(room, scale) {
  const metres = roundStep(100 / scale);
  const y = room.pen.height - 10;
  room.pen.line([10, y], [10 + metres * scale, y], { stroke: COLOURS.quiet, width: 2 });
  room.claim(10 + (metres * scale) / 2, y, metres * scale, 6);
  room.pin(`${counted(metres)} m`, [16 + metres * scale, y], { align: "left" });
}

/** Gives where each node was drawn. */
function drawMap(pen, run, scene, camera, state) {
  const project = (place) => camera.project(place, pen);
  const scale = camera.scale(pen.begin());
  const points = scene.places.map((place) => place && project(place));
  const [room, nodes] = [new Room(pen), nodesInView(pen, run, points)];
  drawAreas(pen, scene, project, scale, state.query);
  const manyLinks = drawLinks(pen, scene, points);
  drawBackhaul(pen, scene, points);
  drawTrail(pen, run, scene, project);
  drawHolders(pen, scene, points);
  const crowded = drawTraffic(room, scene, points) || manyLinks;
  drawMigrations(pen, scene, points);
  drawChange(pen, scene, points);
  drawDetections(pen, scene, points);
  const notes = drawMiss(pen, run, scene, project, points);
  drawNodes(pen, nodes, scene, points);
  drawInstances(pen, scene, points, state);

  // Words take the room that is left, the most needed first.
  room.claim(pen.width - ZOOM_BUTTONS[0] / 2, pen.height - ZOOM_BUTTONS[1] / 2, ...ZOOM_BUTTONS);
  if (run.positioned) drawScale(room, scale);
  else room.pin("No positions: laid out by contact", [10, pen.height - 10], { align: "left" });
  const remark = scene.over
    ? `This run ended at ${inSeconds(run.end)}`
    : crowded && "Too crowded to draw all links and hops";
  if (remark) room.pin(remark, [pen.width - 10, 12], { align: "right", bold: true });
  const standing = nodes.length > MAX_AVOIDED ? nodes.filter((node) => radiusOf(node) > 5) : nodes;
  for (const node of standing.slice(0, MAX_AVOIDED))
    room.claim(...points[node.node], 2 * radiusOf(node), 2 * radiusOf(node));
  const cargo = grouped(scene.carried, (copy) => copy.node);
  const uncounted = drawLabels(room, nodes, cargo, points);
  for (const [text, at, gap] of notes)
    room.write(
      text,
      at,
      { fill: COLOURS.lost, size: 12, bold: true },
      { side: "below", gap, rings: 12, tie: COLOURS.lost },
    );
  drawCarried(room, uncounted, cargo, points);
  drawOperators(room, run, scene, points, state);
  return points;
}

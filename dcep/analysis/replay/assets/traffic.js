// Draws messages. A hop takes about a millisecond, so its line stays and fades, and a dot shows its direction.

const LOST_AT = 0.5; // of the way to its receiver
const DOT_PLACES = 16; // along a hop; dots that share one are drawn once
const MAX_DRAWN = 1500; // of each sort of mark in a frame

/** The last row for each key, which is the freshest. A busy link then costs no more than a quiet one. */
function freshest(rows, keyOf) {
  const kept = new Map();
  for (const row of rows) kept.set(keyOf(row), row);
  return [...kept.values()];
}

const GLYPHS = {
  hop(pen, from, to, colour, alpha = 1, cellular = false) {
    const line = cellular ? { width: 1, dash: [7, 5] } : { width: 1.8 };
    pen.line(from, to, { stroke: colour, alpha: 0.75 * alpha, ...line });
  },
  dot(pen, at, colour) {
    pen.circle(at, 3, { fill: colour });
  },
  bundle(pen, at, colour, events) {
    pen.circle(at, events > 9 ? 8 : 7, { fill: colour });
    pen.text(String(events), [at[0], at[1] + 0.5], { fill: COLOURS.paper, size: 9, bold: true });
  },
  loss(pen, at, alpha = 1) {
    pen.cross(at, 4, { stroke: COLOURS.lost, width: 2, alpha });
  },
  broadcast(pen, at, radius, colour, alpha = 1) {
    pen.circle(at, radius, { stroke: colour, width: 1.5, alpha });
  },
};

/** Gives whether the frame was too crowded to draw all. */
function drawTraffic(room, { time, linger, hops, receptions }, points) {
  const { pen } = room;
  const kinds = new Map();
  const kindOf = (row) => kinds.get(row.kind) ?? kinds.set(row.kind, kinds.size).get(row.kind);
  const way = (row) =>
    (row.sender * (points.length + 1) + (row.receiver ?? points.length)) * 32 + kindOf(row);
  const fading = (row) => (row.end >= time ? 1 : 1 - (0.85 * (time - row.end)) / linger);
  const age = (row) => clamp((time - row.time) / Math.max(row.end - row.time, linger, 1e-9), 0, 1);
  const along = (hop) => (hop.steps > 1 ? ((time - hop.time) / linger) * hop.steps - hop.step : age(hop));
  const reach = (hop) => (hop.lost ? LOST_AT : 1);
  const drawable = (row) => points[row.sender] && (row.receiver === null || points[row.receiver]);
  const ends = (row) => [points[row.sender], points[row.receiver]];
  let crowded = false;
  const each = (rows, keyOf, draw) => {
    const distinct = freshest(rows, keyOf);
    crowded ||= distinct.length > MAX_DRAWN;
    distinct.slice(-MAX_DRAWN).forEach(draw);
  };

  const seen = hops.filter(drawable);
  const flying = seen.filter((hop) => hop.sent && hop.receiver !== null);
  each(receptions.filter(drawable), way, (heard) => {
    pen.line(...ends(heard), { stroke: kindColour(heard.kind), alpha: 0.3 * fading(heard) });
  });
  each(
    flying,
    (hop) => way(hop) * 2 + hop.lost,
    (hop) => {
      const [from, to] = ends(hop);
      GLYPHS.hop(pen, from, between(from, to, reach(hop)), kindColour(hop.kind), fading(hop), hop.cellular);
    },
  );
  const moving = flying.filter((hop) => along(hop) >= 0 && along(hop) < 1);
  each(
    moving.sort((a, b) => a.bundled - b.bundled), // so that no dot hides a number
    (hop) => (way(hop) * DOT_PLACES + Math.floor(along(hop) * DOT_PLACES)) * 2 + (hop.bundled > 0),
    (hop) => {
      const at = between(...ends(hop), along(hop) * reach(hop));
      GLYPHS[hop.bundled ? "bundle" : "dot"](pen, at, kindColour(hop.kind), hop.bundled);
      if (hop.bundled && room.holds(at)) room.claim(...at, 16, 16);
    },
  );
  each(
    seen.filter((hop) => hop.broadcast && hop.sent),
    way,
    (hop) => {
      GLYPHS.broadcast(pen, points[hop.sender], 8 + 14 * age(hop), kindColour(hop.kind), fading(hop));
    },
  );
  each(
    seen.filter((hop) => hop.lost && hop.end <= time),
    (hop) => way(hop) * 2 + hop.sent,
    (hop) => {
      GLYPHS.loss(pen, placeOfLoss(hop, points), fading(hop));
    },
  );
  return crowded;
}

/** One that never went on the air is lost beside its sender. */
function placeOfLoss(hop, points) {
  const [from, to] = [points[hop.sender], points[hop.receiver]];
  return hop.sent && to ? between(from, to, LOST_AT) : [from[0] - 11, from[1] + 7];
}

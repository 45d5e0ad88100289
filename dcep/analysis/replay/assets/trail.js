// Draws the chosen event's way. Each step lies where its nodes then were, and a carrier's along its path.

const MAX_STEPS = 2000; // the last ones of a story, on the map and in words
const NEAREST = 16; // legs of its way that are drawn, of those behind and of those ahead
const RESTING = ["made", "wait", "carried"];
const TRAIL = {
  ahead: { stroke: COLOURS.ink, width: 1.2, dash: [2, 4], alpha: 0.55 },
  behind: { stroke: COLOURS.highlight, width: 7, alpha: 0.6 },
  now: { stroke: COLOURS.ink, width: 2.5 },
};

Object.assign(GLYPHS, {
  holder: (pen, at, radius = 13) =>
    pen.circle(at, radius, { fill: COLOURS.highlight, stroke: COLOURS.false }),
  failure(pen, from, to, began = true, alpha = 1) {
    const middle = between(from, to, 0.5);
    pen.line(from, to, { stroke: COLOURS.lost, width: 4, dash: began ? [] : [8, 6], alpha });
    pen.cross(middle, 7, { stroke: COLOURS.paper, width: 7 });
    pen.cross(middle, 6, { stroke: COLOURS.lost, width: 3, alpha });
  },
});

const placesOf = (run, step) => step.way.map((node) => positionAt(run.paths.get(node), step.time));

function trackOf(path = [], from, until) {
  const after = (time) => firstWhere(path.length, (index) => path[index].time > time);
  const corners = path.slice(after(from), after(until)).map(({ x_m, y_m }) => x_m !== null && [x_m, y_m]);
  return path.length ? [positionAt(path, from), ...corners, positionAt(path, until)] : [];
}

function drawTrail(pen, run, { time, linger, story }, project) {
  const lines = { ahead: [], behind: [], now: [] };
  for (const step of story) {
    if (step.kind === "carried") {
      const [path, reached] = [run.paths.get(step.way[0]), clamp(time, step.time, step.end)];
      if (reached > step.time) lines.behind.push(trackOf(path, step.time, reached));
      if (reached < step.end) lines.ahead.push(trackOf(path, reached, step.end));
    } else if (["sent", "request", "moved"].includes(step.kind)) {
      const places = placesOf(run, step);
      lines[time < step.time ? "ahead" : "behind"].push(places);
      if (time >= step.time && time <= step.end + linger) lines.now.push(places);
    }
  }
  [lines.behind, lines.ahead] = [lines.behind.slice(-NEAREST), lines.ahead.slice(0, NEAREST)];
  for (const [name, own] of Object.entries(lines))
    pen.paint(TRAIL[name], (path) => {
      for (const places of own)
        places.forEach(
          (place, index) => place && path[places[index - 1] ? "lineTo" : "moveTo"](...project(place)),
        );
    });
  for (const [from, to] of lines.now.map((places) => places.slice(-2)))
    if (from && to) pen.arrowhead(project(from), project(to), TRAIL.now);
}

/** The nodes that now have a part of it, and its hops that were just lost. */
function drawHolders(pen, { time, linger, story }, points) {
  const current = story.filter(
    (step) => step.time <= time && time <= step.end + (step.kind === "lost") * linger,
  );
  const resting = current.filter((step) => RESTING.includes(step.kind) || step.kind === "delivered");
  for (const node of new Set(resting.map((step) => step.way[0])))
    if (points[node]) GLYPHS.holder(pen, points[node]);
  for (const { way } of current.filter((step) => step.kind === "lost")) {
    const [from, to] = way.map((node) => points[node]);
    if (from) GLYPHS.loss(pen, to ? between(from, to, LOST_AT) : [from[0] - 11, from[1] + 7]);
  }
}

/** Gives what to write beside the marks, as text and place. At other times than its own, the hop is faint. */
function drawMiss(pen, run, { time, linger, story }, project, points) {
  const isNow = (step) => time >= Math.min(step.time, run.end) && time <= step.time + linger;
  const [failed, loss] = [story.find(isFailure), story.find((step) => step.kind === "missed")];
  const notes = [];
  if (loss && isNow(loss) && points[loss.way[0]]) {
    pen.circle(points[loss.way[0]], 22, { fill: COLOURS.lost, alpha: 0.14 });
    pen.circle(points[loss.way[0]], 22, { stroke: COLOURS.lost, width: 2 });
    notes.push(["lost here", points[loss.way[0]], 24]);
  }
  if (failed) {
    const [from, to] = placesOf(run, failed).map((place) => place && project(place));
    const [began, alpha] = [failed.kind === "failed", isNow(failed) ? 1 : 0.35];
    if (from && to) GLYPHS.failure(pen, from, to, began, alpha);
    for (const end of [from, to]) if (end) pen.circle(end, 11, { stroke: COLOURS.lost, width: 1.5, alpha });
    const [sender, receiver] = failed.way.map((node) => shortened(run.labelOf(node), 14));
    const text = `${began ? "failed hop" : "no way"} ${sender} → ${receiver}`;
    const at = from && to ? between(from, to, 0.5) : (from ?? to);
    notes.push([isNow(failed) ? text : `${text} at ${inSeconds(failed.time)}`, at, 12]);
  }
  return notes;
}

/** The nodes that the chosen placement, migration, reconfiguration or fault is about. */
function drawChange(pen, { change }, points) {
  for (const node of change?.way ?? [])
    if (points[node])
      pen.circle(points[node], 14, { stroke: CHANGES.get(change.kind).colour, width: 3, alpha: 0.7 });
}

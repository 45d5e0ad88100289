// What nodes carry: counts on the map, and each ferry's load in words.

const MAX_COUNTED = 300; // carriers in view; more show no counts
const MAX_FERRIES_LISTED = 40;

GLYPHS.carried = (pen, [x, y]) => pen.box(x - 4, y - 3, 8, 6, { fill: COLOURS.carried, corner: 1 });

/** One that was resent is in several copies, and counts once. */
const eventsIn = (copies) => new Set(copies.flatMap((copy) => copy.events ?? [])).size;

/** Events by where they are from, and then other messages by kind. */
function cargoInWords(copies) {
  const byMaker = grouped(
    copies.filter((copy) => copy.events),
    (copy) => copy.makers,
  );
  const byKind = grouped(
    copies.filter((copy) => !copy.events),
    (copy) => copy.kind ?? "other message",
  );
  const parts = [
    ...[...byMaker].sort().map(([makers, own]) => `${plural(eventsIn(own), "event")} of ${makers}`),
    ...[...byKind].sort().map(([kind, own]) => plural(own.length, kind)),
  ];
  return parts.join(", ") || "nothing";
}

const COUNT = { fill: COLOURS.carried, size: 11, bold: true, halo: true };

/** Under a `name`, if it has one, so that it is clear whose count it is. */
function drawCount(room, at, text, where, name = "") {
  const { pen } = room;
  const width = text ? pen.widthOf(text, COUNT) + 12 : 0;
  const lines = Boolean(name) + Boolean(text);
  const centre = room.beside(at, Math.max(width, pen.widthOf(name, COUNT) + 3), 12 * lines, {
    ...where,
    tie: COLOURS.carried,
  });
  if (!centre) return;
  const [x, top, bottom] = [centre[0], centre[1] - 6 * (lines - 1), centre[1] + 6 * (lines - 1)];
  if (name) pen.text(name, [x, top], { ...COUNT, fill: COLOURS.ink });
  if (!text) return;
  GLYPHS.carried(pen, [x - width / 2 + 4, bottom]);
  pen.text(text, [x + 5, bottom + 0.5], COUNT);
}

function drawFerryLabel(room, at, name, copies) {
  const events = eventsIn(copies) ? ` (${plural(eventsIn(copies), "event")})` : "";
  drawCount(
    room,
    at,
    copies.length ? counted(copies.length) + events : "",
    { side: "below", gap: 9 },
    `ferry ${name}`,
  );
}

/** Of the nodes whose label does not have it. */
function drawCarried(room, nodes, cargo, points) {
  const carriers = nodes.filter(({ node }) => cargo.has(node));
  for (const node of carriers.length > MAX_COUNTED ? [] : carriers)
    drawCount(room, points[node.node], counted(cargo.get(node.node).length), {
      side: "right",
      gap: radiusOf(node) + 2,
      rings: 4,
    });
}

class FerryList {
  constructor(card, run, sampled) {
    const ferries = run.nodes.filter((node) => node.ferry).slice(0, MAX_FERRIES_LISTED);
    this.run = run;
    this.lines = ferries.map(({ node }) => [node, card.querySelector("ul").appendChild(element("li"))]);
    card.hidden = !ferries.length;
    card.querySelector(".sampled").hidden = !sampled;
  }

  update({ carried }) {
    for (const [node, line] of this.lines) {
      const cargo = cargoInWords(carried.filter((copy) => copy.node === node));
      setText(line, `Ferry ${this.run.labelOf(node)}: ${cargo}`);
    }
  }
}

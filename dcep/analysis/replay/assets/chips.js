// Draws operators: chips beside their hosts, dots in producers, and migrations.

const CHIP = { width: 17, height: 14, perRow: 4, most: 12 };

Object.assign(GLYPHS, {
  instance: (pen, at) => pen.circle(at, 2, { fill: COLOURS.operator }),
  chip(pen, [x, y], text, { active = true, colour = COLOURS.operator, width = CHIP.width } = {}) {
    const style = {
      fill: active ? colour : COLOURS.paper,
      stroke: active ? COLOURS.paper : colour,
      corner: 3,
    };
    pen.box(x - width / 2, y - CHIP.height / 2, width, CHIP.height, style);
    pen.text(text, [x, y + 0.5], { fill: active ? COLOURS.paper : colour, size: 10, bold: true });
  },
});

/** As one block. Without room for it, the tree and the node's details still tell. */
function drawChips(room, at, chips, gap) {
  const width = Math.max(CHIP.width, ...chips.map(({ text }) => 7 * text.length + 3));
  const [columns, rows] = [Math.min(chips.length, CHIP.perRow), Math.ceil(chips.length / CHIP.perRow)];
  const where = { side: "above", gap, tie: COLOURS.operator };
  const centre = room.beside(at, columns * width + 1, rows * CHIP.height + 1, where);
  if (!centre) return;
  chips.forEach(({ text, ...style }, index) => {
    const [row, column] = [Math.floor(index / columns), index % columns];
    const x = centre[0] + (column - (columns - 1) / 2) * width;
    GLYPHS.chip(room.pen, [x, centre[1] + (row - (rows - 1) / 2) * CHIP.height], text, { ...style, width });
  });
}

/** The chosen query's are numbered as in its tree. All others are counted, in grey. */
function drawOperators(room, run, { time, stays, migrations }, points, state) {
  const shown = stays.filter((stay) => ofChosenQuery(state, stay) && !stay.on_producer);
  for (const [node, hosted] of grouped(shown, (stay) => stay.node)) {
    const chips = hosted
      .filter((stay) => stay.query_id === state.query)
      .sort((a, b) => a.operator_id - b.operator_id)
      .slice(0, CHIP.most)
      .map(({ operator_id, active }) => ({ text: String(operator_id), active }));
    if (hosted.length > chips.length)
      chips.push({ text: `+${hosted.length - chips.length}`, colour: COLOURS.relay });
    drawChips(room, points[node], chips, radiusOf(run.nodes[node]) + 2);
  }
  for (const move of migrations) {
    const [from, to] = [points[move.origin], points[move.destination]];
    const chip = { text: String(move.operator_id), active: false };
    if (from && to && time < move.end) drawChips(room, between(from, to, 0.5), [chip], 2);
  }
}

/** A dot in each producer that runs operators of its own: a chip for each would bury the map. */
function drawInstances(pen, scene, points, state) {
  const own = scene.stays.filter((stay) => stay.on_producer && ofChosenQuery(state, stay));
  for (const [node, [stay]] of grouped(own, (each) => each.node))
    if (points[node] && stay.active) GLYPHS.instance(pen, points[node]);
}

function drawMigrations(pen, { migrations }, points) {
  for (const move of migrations) {
    const [from, to] = [points[move.origin], points[move.destination]];
    if (!from || !to) continue;
    pen.line(from, to, { stroke: COLOURS.operator, width: 2, dash: [6, 4] });
    pen.arrowhead(from, to, { stroke: COLOURS.operator, width: 2.5 });
  }
}

// Draws the infrastructure: wires, attachments, and the wired nodes, each by what it does.

const LINES = {
  wire: { stroke: COLOURS.wire, width: 2.5 },
  attachment: { stroke: COLOURS.unit, width: 1.2, dash: [2, 3] },
};

function stationOf({ wired, radio, node_class }) {
  if (radio) return wired || node_class === "roadside_unit" ? "roadside unit" : null;
  return !wired ? null : node_class === "cloud" ? "cloud" : "server";
}

// Each is large enough to show around the sign of a sink or a source.
const STATIONS = {
  "roadside unit"(pen, [x, y], size) {
    pen.polygon([x, y], 12 * size, 6, 0, { fill: COLOURS.unitFill, stroke: COLOURS.unit, width: 1.5 });
  },
  server(pen, [x, y], size) {
    const style = { fill: COLOURS.station, stroke: COLOURS.wire, width: 1.5, corner: 2 };
    for (const top of [-10, 0]) pen.box(x - 13 * size, y + top * size, 26 * size, 10 * size, style);
  },
  cloud(pen, [x, y], size) {
    const puffs = [
      [-11, 3, 7],
      [0, -1, 11],
      [11, 3, 7],
    ];
    for (const style of [{ stroke: COLOURS.wire, width: 3 }, { fill: COLOURS.station }])
      for (const [right, down, radius] of puffs)
        pen.circle([x + right * size, y + down * size], radius * size, style);
  },
};

function drawBackhaul(pen, { wires, attachments }, points) {
  const draw = (a, b, style) => points[a] && points[b] && pen.line(points[a], points[b], style);
  for (const { a, b } of wires) draw(a, b, LINES.wire);
  for (const { node, unit } of attachments) draw(node, unit, LINES.attachment);
}

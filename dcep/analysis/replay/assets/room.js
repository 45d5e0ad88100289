// Finds room on a map for labels, counts and chips, so that none covers another or leaves the map.

const CELL_PX = 48;
const RING_PX = 12; // between one distance from a node and the next
const SIDES = { above: [0, -1], below: [0, 1], right: [1, 0], left: [-1, 0] };
const CORNERS = [
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];

class Room {
  constructor(pen) {
    Object.assign(this, { pen, cells: new Map() });
  }

  /** The lists of claims that may touch a box, which is its centre's x and y, its width and its height. */
  near([x, y, width, height]) {
    const cell = (pixels) => Math.floor(pixels / CELL_PX);
    const lists = [];
    for (let column = cell(x - width / 2); column <= cell(x + width / 2); column++)
      for (let row = cell(y - height / 2); row <= cell(y + height / 2); row++) {
        const key = column * 4096 + row;
        lists.push(this.cells.get(key) ?? this.cells.set(key, []).get(key));
      }
    return lists;
  }

  claim(...box) {
    for (const claims of this.near(box)) claims.push(box);
  }

  holds([x, y]) {
    return x >= 0 && x <= this.pen.width && y >= 0 && y <= this.pen.height;
  }

  isFree(...box) {
    const [x, y, width, height] = box;
    const touches = (other) =>
      Math.abs(other[0] - x) * 2 < other[2] + width && Math.abs(other[1] - y) * 2 < other[3] + height;
    const inside = this.holds([x - width / 2, y - height / 2]) && this.holds([x + width / 2, y + height / 2]);
    return inside && !this.near(box).some((claims) => claims.some(touches));
  }

  /** Claims the nearest free place, at best on that `side`, and gives its centre. A line ties a far one to `at`. */
  beside(at, width, height, { side, gap = 10, rings = 8, tie = COLOURS.relay }) {
    if (!at || !this.holds(at)) return null;
    for (let ring = 0; ring < rings; ring++)
      for (const [right, down] of [SIDES[side], ...Object.values(SIDES), ...CORNERS]) {
        const away = gap + ring * RING_PX;
        const edge = [at[0] + right * away, at[1] + down * away];
        const centre = [edge[0] + (right * width) / 2, edge[1] + (down * height) / 2];
        if (!this.isFree(...centre, width, height)) continue;
        this.claim(...centre, width, height);
        if (ring || (right && down)) this.tie(at, edge, tie);
        return centre;
      }
    return null;
  }

  /** Beneath all that is drawn, so that it crosses no word. */
  tie(from, to, stroke) {
    this.pen.context.globalCompositeOperation = "destination-over";
    this.pen.line(from, to, { stroke, alpha: 0.8 });
    this.pen.context.globalCompositeOperation = "source-over";
  }

  write(text, at, style, where) {
    const centre = this.beside(at, this.pen.widthOf(text, style) + 3, style.size + 1, where);
    if (centre) this.pen.text(text, centre, { halo: true, ...style });
  }

  /** At a place of its own, which is claimed. */
  pin(text, [x, y], style) {
    const width = this.pen.widthOf(text, style);
    this.claim(x + (style.align === "left" ? width : -width) / 2, y, width + 4, 14);
    this.pen.text(text, [x, y], { halo: true, ...style });
  }
}

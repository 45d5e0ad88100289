// Drawing on a canvas, in CSS pixels. A point is [x, y].

const between = ([x, y], [toX, toY], done) => [x + (toX - x) * done, y + (toY - y) * done];
const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);

/** A step of 1, 2 or 5 times a power of ten. */
function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return [5, 2, 1].map((digit) => digit * power).find((step) => step <= most) ?? power;
}

const fontOf = ({ size = 11, bold = false }) => `${bold ? "600 " : ""}${size}px ${FONT}`;

class Pen {
  constructor(canvas) {
    this.canvas = canvas;
    this.context = canvas.getContext("2d");
  }

  /** Clears the canvas, and fits it to its size on the screen. */
  begin() {
    const { canvas, context } = this;
    [this.width, this.height] = [canvas.clientWidth, canvas.clientHeight];
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, this.width, this.height);
    return this;
  }

  /** Fills and strokes whatever `trace` adds to a path. */
  paint({ fill, stroke, width = 1, dash = [], alpha = 1 }, trace) {
    const { context } = this;
    context.globalAlpha = alpha;
    context.beginPath();
    trace(context);
    if (fill) {
      context.fillStyle = fill;
      context.fill();
    }
    if (stroke) {
      context.strokeStyle = stroke;
      context.lineWidth = width;
      context.setLineDash(dash);
      context.stroke();
    }
  }

  line(from, to, style) {
    this.paint(style, (path) => {
      path.moveTo(...from);
      path.lineTo(...to);
    });
  }

  circle([x, y], radius, style) {
    this.paint(style, (path) => path.arc(x, y, radius, 0, 2 * Math.PI));
  }

  box(x, y, width, height, style) {
    this.paint(style, (path) => path.roundRect(x, y, width, height, style.corner ?? 0));
  }

  /** Regular, with a corner at the angle `turn`. */
  polygon([x, y], radius, corners, turn, style) {
    this.paint(style, (path) => {
      for (let corner = 0; corner < corners; corner++) {
        const angle = turn + (2 * Math.PI * corner) / corners;
        path.lineTo(x + radius * Math.cos(angle), y + radius * Math.sin(angle));
      }
      path.closePath();
    });
  }

  cross([x, y], arm, style) {
    this.line([x - arm, y - arm], [x + arm, y + arm], style);
    this.line([x - arm, y + arm], [x + arm, y - arm], style);
  }

  /** A little before `to`, where a node's sign leaves it in view. */
  arrowhead(from, to, style) {
    const [x, y] = between(to, from, Math.min(0.5, 11 / distance(from, to)));
    const heading = Math.atan2(to[1] - from[1], to[0] - from[0]);
    this.paint(style, (path) => {
      for (const side of [-1, 0, 1])
        path.lineTo(
          x - 8 * Math.abs(side) * Math.cos(heading + side / 2),
          y - 8 * Math.abs(side) * Math.sin(heading + side / 2),
        );
    });
  }

  widthOf(text, style) {
    this.context.font = fontOf(style);
    return this.context.measureText(text).width;
  }

  text(text, [x, y], { fill = COLOURS.quiet, size = 11, bold = false, align = "center", halo = false } = {}) {
    const { context } = this;
    Object.assign(context, {
      font: fontOf({ size, bold }),
      textAlign: align,
      textBaseline: "middle",
      globalAlpha: 1,
      fillStyle: fill,
    });
    if (halo) {
      Object.assign(context, { strokeStyle: COLOURS.paper, lineWidth: 3, lineJoin: "round" });
      context.setLineDash([]);
      context.strokeText(text, x, y);
    }
    context.fillText(text, x, y);
  }
}

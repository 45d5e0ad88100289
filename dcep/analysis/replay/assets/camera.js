// From metres to pixels: north is up, and both axes have one scale.

const MARGIN_PX = 36;
const MAX_ZOOM = 4096;

class Camera {
  /** It frames all that the nodes of these runs ever visit. */
  constructor(runs) {
    const corners = runs.flatMap((run) => run.corners).filter((corner) => corner.x_m !== null);
    const extent = (axis) =>
      corners.reduce(
        ([low, high], corner) => [Math.min(low, corner[axis]), Math.max(high, corner[axis])],
        [Infinity, -Infinity],
      );
    const [[west, east], [south, north]] = [extent("x_m"), extent("y_m")];
    const longer = Math.max(east - west, north - south) || 1;
    this.size = [east - west, north - south].map((side) => Math.max(side, longer / 100));
    this.home = [(west + east) / 2, (south + north) / 2];
    this.fit();
  }

  fit() {
    [this.centre, this.zoom] = [this.home, 1];
  }

  zoomBy(factor) {
    this.zoom = clamp(this.zoom * factor, 1 / 8, MAX_ZOOM);
  }

  /** What lies under that point of the canvas stays there. */
  zoomAt([x, y], factor, canvas) {
    const [right, down] = [x - canvas.width / 2, y - canvas.height / 2];
    this.drag(-right, -down, canvas);
    this.zoomBy(factor);
    this.drag(right, down, canvas);
  }

  /** Pixels per metre on a canvas of that size. */
  scale({ width, height }) {
    const room = (pixels) => Math.max(pixels - 2 * MARGIN_PX, 1);
    return this.zoom * Math.min(room(width) / this.size[0], room(height) / this.size[1]);
  }

  project([x, y], canvas) {
    const scale = this.scale(canvas);
    return [
      canvas.width / 2 + (x - this.centre[0]) * scale,
      canvas.height / 2 - (y - this.centre[1]) * scale,
    ];
  }

  drag(right, down, canvas) {
    const scale = this.scale(canvas);
    this.centre = [this.centre[0] - right / scale, this.centre[1] + down / scale];
  }

  /** Moves only if the place is out of view. */
  reveal(place, canvas) {
    const [x, y] = this.project(place, canvas);
    if (x < 0 || x > canvas.width || y < 0 || y > canvas.height) this.centre = place;
  }
}

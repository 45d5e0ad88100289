// A run's lane of the timeline: detections above, misses below, and its traffic between them.

const MARK_PX = 11;
const REACH_PX = 6; // how near a click must come to a miss

Object.assign(GLYPHS, {
  detected: (pen, [x, y], fill = COLOURS.detected) => pen.polygon([x, y - 1], 5.5, 3, Math.PI / 2, { fill }),
  missed: (pen, [x, y], fill = COLOURS.lost) => pen.polygon([x, y + 1], 5.5, 3, -Math.PI / 2, { fill }),
});

/** The hops of the kinds that are shown, and the lost ones among them, in each bin. */
function binned(run, bins, hidden) {
  const sums = Array.from({ length: bins }, () => ({ hops: 0, lost: 0 }));
  for (const row of run.bins.filter(({ kind }) => !hidden.has(kind))) {
    sums[row.bin].hops += row.hops;
    sums[row.bin].lost += row.lost;
  }
  return sums;
}

class Lane {
  constructor(run, data, state, actions) {
    const root = byId("lanes").appendChild(fromTemplate("lane"));
    const canvas = root.querySelector("canvas");
    Object.assign(this, {
      run,
      data,
      state,
      pen: new Pen(canvas),
      backdrop: element("canvas"),
      drawnFor: null,
    });
    root.querySelector("span").textContent = data.runs.length > 1 ? run.name : "";
    canvas.ariaLabel = `Timeline of ${run.name}: ${counted(run.score.detected)} detected, ${counted(run.score.missed)} missed`;
    canvas.onclick = ({ offsetX, offsetY }) => {
      const miss = offsetY > this.pen.height / 2 && this.missNear(offsetX);
      if (miss) actions.select(run, miss);
      else actions.seek((offsetX / this.pen.width) * data.end);
    };
  }

  x(time) {
    return (time / this.data.end) * this.pen.width;
  }

  chosen(rows) {
    return rows.filter((row) => ofChosenQuery(this.state, row));
  }

  missNear(x) {
    const off = (miss) => Math.abs(this.x(miss.due) - x);
    return this.chosen(this.run.misses)
      .filter((miss) => off(miss) <= REACH_PX)
      .sort((a, b) => off(a) - off(b))[0];
  }

  update(scene) {
    const { pen, state, backdrop } = this;
    pen.begin();
    if (!pen.width) return;
    const looks = JSON.stringify([pen.canvas.width, [...state.hidden], state.alone && state.query]);
    if (looks === this.drawnFor) {
      pen.context.globalAlpha = 1;
      pen.context.drawImage(backdrop, 0, 0, pen.width, pen.height);
    } else {
      this.drawTraffic();
      this.drawMarks();
      Object.assign(backdrop, { width: pen.canvas.width, height: pen.canvas.height })
        .getContext("2d")
        .drawImage(pen.canvas, 0, 0);
      this.drawnFor = looks;
    }
    if (scene.miss)
      pen.circle([this.x(scene.miss.due), pen.height - MARK_PX / 2 - 1], 7, {
        stroke: COLOURS.ink,
        width: 1.5,
      });
    pen.line([this.x(state.time), 0], [this.x(state.time), pen.height], { stroke: COLOURS.ink, width: 1.5 });
  }

  /** All lanes have one scale. */
  drawTraffic() {
    const { pen, data, state, run } = this;
    const most = Math.max(
      1,
      ...data.runs.flatMap((each) => binned(each, data.bins, state.hidden)).map((sum) => sum.hops),
    );
    const [width, floor, room] = [pen.width / data.bins, pen.height - MARK_PX, pen.height - 2 * MARK_PX];
    const sums = binned(run, data.bins, state.hidden);
    for (const [count, fill] of [
      ["hops", COLOURS.traffic],
      ["lost", COLOURS.lostTraffic],
    ]) {
      pen.paint({ fill }, (path) =>
        sums.forEach((sum, bin) => path.rect(bin * width, floor, width, (-room * sum[count]) / most)),
      );
    }
    pen.box(this.x(run.end), 0, pen.width, pen.height, { fill: COLOURS.paper });
  }

  drawMarks() {
    const { pen, run } = this;
    const places = (rows, field) => new Set(this.chosen(rows).map((row) => Math.round(this.x(row[field]))));
    for (const x of places(run.detections.rows, "time")) GLYPHS.detected(pen, [x, MARK_PX / 2]);
    for (const x of places(run.falsehoods.rows, "time"))
      GLYPHS.detected(pen, [x, MARK_PX * 1.4], COLOURS.false);
    for (const x of places(run.misses, "due")) GLYPHS.missed(pen, [x, pen.height - MARK_PX / 2]);
  }
}

function drawAxis(pen, end) {
  const step = roundStep((end * 140) / Math.max(pen.begin().width, 1));
  for (let tick = 0; step > 0 && tick * step <= end; tick++) {
    const x = ((tick * step) / end) * pen.width;
    const align = tick === 0 ? "left" : x > pen.width - 25 ? "right" : "center";
    pen.line([x, 0], [x, 3], { stroke: COLOURS.relay });
    pen.text(`${counted(tick * step)} s`, [x, 10], { align });
  }
}

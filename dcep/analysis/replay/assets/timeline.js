// A run's lane of the timeline: a row for each kind of change, then detections, traffic and misses.

const MARK_PX = 11;
const ROW_PX = 10; // of a kind of change
const EVENTS_PX = 46; // the rest of a lane
const REACH_PX = 6; // how near a click must come to a mark

Object.assign(GLYPHS, {
  detected: (pen, [x, y], fill = COLOURS.detected) => pen.polygon([x, y - 1], 5.5, 3, Math.PI / 2, { fill }),
  missed: (pen, [x, y], fill = COLOURS.lost) => pen.polygon([x, y + 1], 5.5, 3, -Math.PI / 2, { fill }),
  change(pen, at, kind) {
    const { colour, corners, turn } = CHANGES.get(kind);
    pen.polygon(at, 5, corners, turn, { fill: colour });
  },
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
      kinds: [...CHANGES.keys()].filter((kind) =>
        data.runs.some((each) => each.changes.rows.some((row) => row.kind === kind)),
      ),
    });
    this.top = this.kinds.length * ROW_PX;
    canvas.style.height = `${this.top + EVENTS_PX}px`;
    root.querySelector("span").textContent = data.runs.length > 1 ? run.name : "";
    canvas.ariaLabel = `Timeline of ${run.name}: ${counted(run.score.detected)} detected, ${counted(run.score.missed)} missed`;
    canvas.onclick = (pointer) => {
      const row = this.markNear(pointer);
      if (row) actions.choose(run, row);
      else actions.seek((pointer.offsetX / this.pen.width) * data.end);
    };
    canvas.onpointermove = (pointer) => {
      const row = this.markNear(pointer);
      canvas.title = row ? entryInWords(run, row) : "";
    };
  }

  x(time) {
    return (time / this.data.end) * this.pen.width;
  }

  chosen(rows) {
    return rows.filter((row) => row.kind === "fault" || ofChosenQuery(this.state, row));
  }

  /** Of an event or a change. */
  placeOf(row) {
    if (!row.key) return [this.x(row.time), (this.kinds.indexOf(row.kind) + 0.5) * ROW_PX + 1];
    return row.cause
      ? [this.x(row.due), this.pen.height - MARK_PX / 2]
      : [this.x(row.delivered), this.top + MARK_PX / 2 + 1];
  }

  get marked() {
    return this.chosen([...this.run.changes.rows, ...this.run.events]);
  }

  markNear({ offsetX, offsetY }) {
    const off = (row) => distance(this.placeOf(row), [offsetX, offsetY]);
    return this.marked.filter((row) => off(row) <= REACH_PX).sort((a, b) => off(a) - off(b))[0];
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
    const { story, event, change } = scene;
    if (story.length) {
      const [from, to] = [story[0].time, story.at(-1).end].map((time) => this.x(time));
      pen.box(from, this.top, Math.max(to - from, 2), EVENTS_PX, { fill: COLOURS.highlight, alpha: 0.25 });
    }
    for (const { time } of story.filter(isFailure))
      GLYPHS.loss(pen, [this.x(time), this.top + EVENTS_PX / 2]);
    if (event ?? change) pen.circle(this.placeOf(event ?? change), 7, { stroke: COLOURS.ink, width: 1.5 });
    pen.line([this.x(state.time), 0], [this.x(state.time), pen.height], { stroke: COLOURS.ink, width: 1.5 });
  }

  /** All lanes have one scale. */
  drawTraffic() {
    const { pen, data, state, run } = this;
    const most = Math.max(
      1,
      ...data.runs.flatMap((each) => binned(each, data.bins, state.hidden)).map((sum) => sum.hops),
    );
    const [width, floor, room] = [pen.width / data.bins, pen.height - MARK_PX, EVENTS_PX - 2 * MARK_PX];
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
    const pixel = (row) => `${row.kind ?? !row.cause} ${Math.round(this.placeOf(row)[0])}`;
    for (const row of this.chosen(run.changes.rows)) {
      const [x, y] = this.placeOf(row);
      const length = this.x(Math.min(row.end, run.end)) - x;
      if (length > 4) pen.box(x, y - 1.5, length, 3, { fill: CHANGES.get(row.kind).colour, alpha: 0.45 });
    }
    for (const row of freshest(this.marked, pixel))
      if (row.key) GLYPHS[row.cause ? "missed" : "detected"](pen, this.placeOf(row));
      else GLYPHS.change(pen, this.placeOf(row), row.kind);
    for (const x of new Set(this.chosen(run.falsehoods.rows).map((row) => Math.round(this.x(row.time)))))
      GLYPHS.detected(pen, [x, this.top + MARK_PX * 1.4], COLOURS.false);
  }
}

function drawAxis(pen, end) {
  const step = roundStep((end * 180) / Math.max(pen.begin().width, 1));
  for (let tick = 0; step > 0 && tick * step <= end; tick++) {
    const x = ((tick * step) / end) * pen.width;
    const align = tick === 0 ? "left" : x > pen.width - 25 ? "right" : "center";
    pen.line([x, 0], [x, 3], { stroke: COLOURS.relay });
    pen.text(`${counted(tick * step)} s`, [x, 10], { align });
  }
}

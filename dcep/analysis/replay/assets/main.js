// The state, what changes it, and the clock.

const LINGER_S = 0.6; // of the viewer's time
const MAX_LINGER_S = 6; // of the run's, or hops would join nodes that have long since parted
const NOTICE_S = 4; // of the viewer's time, to read of a change
const MAX_NOTICE_S = 60; // of the run's
const MAX_FRAME_S = 0.25; // a hidden tab gets no frames, and must not leap on its return

function initialState({ runs }) {
  const { readings, drain } = runs[0].phases;
  return {
    time: Math.min(readings, runs[0].end),
    playing: false,
    speed: SPEEDS.find((speed) => speed >= 1 && speed * 200 >= drain - readings) ?? SPEEDS.at(-1),
    hidden: new Set(["beacon"]),
    query: runs.flatMap((run) => run.queries)[0]?.query_id ?? null,
    alone: false,
    chosen: null, // an event or a change: its `run` and `row`, the `step` shown first, and what it is `of` each run
    get notice() {
      return Math.min(NOTICE_S * this.speed, MAX_NOTICE_S);
    },
    get linger() {
      return Math.min(LINGER_S * this.speed, MAX_LINGER_S);
    },
  };
}

function start(data) {
  const state = initialState(data);
  let [requested, lastFrame] = [false, null];

  const actions = {
    redraw() {
      if (!requested) requestAnimationFrame(frame);
      requested = true;
    },
    set(changes) {
      Object.assign(state, changes);
      actions.redraw();
    },
    seek: (time) => actions.set({ time: clamp(time, 0, data.end) }),
    toggle: () => actions.set({ playing: !state.playing, time: state.time < data.end ? state.time : 0 }),
    look(change) {
      for (const [camera, [{ pen }]] of grouped(panels, (panel) => panel.camera)) change(camera, pen);
      actions.redraw();
    },
    /** Stops at a step or a change, with its nodes in view. */
    show(run, { time, way }) {
      actions.set({ playing: false });
      actions.seek(time);
      const { camera, pen } = panelOf(run);
      const place = way.map((node) => positionAt(run.paths.get(node), state.time)).find(Boolean);
      if (place) camera.reveal(place, pen.begin());
    },
    /** A miss is shown at the hop that failed, and a delivered event at its beginning. */
    choose(run, row) {
      if (!row) return actions.set({ chosen: null });
      const story = row.key ? storyOf(run, row) : [row];
      const step = story.find(isFailure) ?? story.find(({ kind }) => kind === "missed") ?? story[0];
      const of = new Map([[run, { change: row }]]);
      if (row.key)
        for (const each of data.twins ? data.runs : [run]) of.set(each, { event: each.byKey.get(row.key) });
      actions.set({ chosen: { run, row, step, of }, query: row.query_id ?? state.query });
      actions.show(run, step ?? { time: row.delivered, way: [row.node] });
    },
    next(direction, wanted = () => true) {
      const all = panels.flatMap(({ run, list }) => list.listed().map((row) => ({ run, row })));
      if (direction < 0) all.reverse();
      const after = all.findIndex(({ row }) => row === state.chosen?.row) + 1;
      const next = [...all.slice(after), ...all.slice(0, after)].find(({ row }) => wanted(row));
      if (next) actions.choose(next.run, next.row);
    },
    step(direction) {
      const { story } = panelOf(state.chosen?.run ?? data.runs[0]);
      story.go(story.index + direction);
    },
  };

  function frame(now) {
    requested = false;
    if (state.playing && lastFrame !== null) {
      state.time = Math.min(
        data.end,
        state.time + Math.min((now - lastFrame) / 1000, MAX_FRAME_S) * state.speed,
      );
      state.playing = state.time < data.end;
    }
    lastFrame = state.playing ? now : null;
    for (const panel of panels) panel.update();
    updateControls();
    updateAddress();
    if (state.playing) actions.redraw();
  }

  const main = document.querySelector("main");
  main.classList.toggle("pair", data.runs.length > 1);
  [main.hidden, byId("loading").hidden] = [false, true];
  const shared = data.paired && new Camera(data.runs);
  const panels = data.runs.map((run) => new Panel(run, shared || new Camera([run]), data, state, actions));
  const panelOf = (run) => panels[data.runs.indexOf(run)];
  const updateControls = buildControls(data, state, actions);
  buildLegend(data.runs);
  const updateAddress = keepAddress(data, state, actions);
  addEventListener("resize", actions.redraw);
  frame(0);
  return { state, panels };
}

window.replay = start(await unpacked(byId("data").textContent)); // for the console, tests and benchmarks

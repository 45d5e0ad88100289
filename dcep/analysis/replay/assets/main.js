// The state, what changes it, and the clock.

const LINGER_S = 0.6; // of the viewer's time
const MAX_LINGER_S = 6; // of the run's, or hops would join nodes that have long since parted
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
    miss: null,
    trail: [], // the hops of the miss's message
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
    select(run, miss) {
      if (!miss) return actions.set({ miss: null });
      const trail = run.hops.rows.filter((hop) => hop.message_id === miss.message_id);
      actions.set({ miss, trail, playing: false, query: miss.query_id ?? state.query });
      actions.seek(miss.time ?? miss.due);
      const { camera, pen } = panels.find((panel) => panel.run === run);
      const place = positionAt(run.paths.get(miss.node), state.time);
      if (place) camera.reveal(place, pen);
      pen.canvas.closest(".stage").scrollIntoView({ block: "nearest" });
    },
    nextMiss(direction) {
      const all = panels.flatMap(({ run, misses }) => misses.listed().map((miss) => ({ run, miss })));
      const index = all.findIndex(({ miss }) => miss === state.miss);
      const next = all.at((index < 0 ? Math.min(direction, 0) : index + direction) % all.length);
      if (next) actions.select(next.run, next.miss);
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
    if (state.playing) actions.redraw();
  }

  const main = document.querySelector("main");
  main.classList.toggle("pair", data.runs.length > 1);
  [main.hidden, byId("loading").hidden] = [false, true];
  const shared = data.paired && new Camera(data.runs);
  const panels = data.runs.map((run) => new Panel(run, shared || new Camera([run]), data, state, actions));
  const updateControls = buildControls(data, state, actions);
  buildLegend(data.runs);
  addEventListener("resize", actions.redraw);
  frame(0);
  return { state, panels };
}

window.replay = start(await unpacked(byId("data").textContent)); // for the console, tests and benchmarks

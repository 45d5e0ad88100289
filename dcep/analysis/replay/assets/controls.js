// The buttons, filters and keys, which all runs share.

const SPEEDS = [0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 30, 100, 300, 1000, 10000];

function buildKinds(runs, state, actions) {
  const kinds = new Set(runs.flatMap((run) => run.kinds.map(({ kind }) => kind)));
  const known = [...KIND_COLOURS.keys()].filter((kind) => kinds.has(kind));
  for (const kind of new Set([...known, ...kinds])) {
    const box = element("input", { type: "checkbox", checked: !state.hidden.has(kind) });
    box.style.accentColor = kindColour(kind);
    box.onchange = () => {
      state.hidden[box.checked ? "delete" : "add"](kind);
      actions.redraw();
    };
    byId("kinds").append(element("label", {}, box, kind));
  }
}

const PAN_PX = 60;

/** No field here takes text, so Space is free to play wherever the focus is. Enter works the controls. */
function listenToKeys(state, actions) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const typing = target.matches("#clock");
    if (event.ctrlKey || event.metaKey || event.altKey || (typing && key !== " " && key !== "Enter")) return;
    const step = state.speed * (event.shiftKey ? 10 : 1);
    const zoom = (factor) => () => actions.look((camera) => camera.zoomBy(factor));
    const pan = (right, down) => () => actions.look((camera, pen) => camera.drag(right, down, pen));
    const action = {
      " ": () => event.repeat || actions.toggle(),
      Enter: typing ? () => {} : target.matches("[type=checkbox]") && (() => target.click()),
      ArrowLeft: !target.matches(".scrolling") && (() => actions.seek(state.time - step)),
      ArrowRight: !target.matches(".scrolling") && (() => actions.seek(state.time + step)),
      n: () => actions.next(1, (row) => row.cause),
      p: () => actions.next(-1, (row) => row.cause),
      j: () => actions.next(1),
      k: () => actions.next(-1),
      ".": () => actions.step(1),
      ",": () => actions.step(-1),
      "+": zoom(ZOOM_STEP),
      "=": zoom(ZOOM_STEP),
      "-": zoom(1 / ZOOM_STEP),
      0: () => actions.look((camera) => camera.fit()),
      w: pan(0, PAN_PX),
      a: pan(PAN_PX, 0),
      s: pan(0, -PAN_PX),
      d: pan(-PAN_PX, 0),
      Escape: () => actions.choose(null, null),
    }[key.length === 1 ? key.toLowerCase() : key];
    if (!action) return;
    event.preventDefault();
    if (typing) byId("slider").focus({ preventScroll: true });
    action();
  });
  // Firefox presses a button when Space comes up.
  addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
}

/** Gives the function that shows the state in them. */
function buildControls(data, state, actions) {
  const [play, clock, slider, speed, query, alone] = [
    "play",
    "clock",
    "slider",
    "speed",
    "query",
    "alone",
  ].map(byId);
  const queries = new Set(data.runs.flatMap((run) => run.queries.map((each) => each.query_id)));
  const axis = new Pen(byId("axis"));
  for (const each of SPEEDS) speed.append(new Option(`${counted(each)}×`, each));
  const ofRanges = (id) => data.runs[0].queries[id]?.application === "ranges";
  for (const each of queries) query.append(new Option(ofRanges(each) ? `${each} (range)` : each, each));
  for (const label of document.querySelectorAll(".of-queries")) label.hidden = queries.size < 2;
  clock.max = slider.max = data.end;
  play.onclick = actions.toggle;
  slider.oninput = () => actions.seek(slider.valueAsNumber);
  clock.onfocus = () => actions.set({ playing: false });
  clock.oninput = () => clock.value && actions.seek(clock.valueAsNumber);
  clock.onblur = actions.redraw;
  speed.onchange = () => actions.set({ speed: Number(speed.value) });
  query.onchange = () => actions.set({ query: Number(query.value) });
  alone.onchange = () => actions.set({ alone: alone.checked });
  buildKinds(data.runs, state, actions);
  listenToKeys(state, actions);
  const show = (select, value) => select.value !== String(value) && (select.value = value);
  return () => {
    drawAxis(axis, data.end);
    setText(play, state.playing ? "Pause" : "Play");
    setText(byId("linger"), String(Number(state.linger.toPrecision(2))));
    const typed = document.activeElement === clock && (!clock.value || clock.valueAsNumber === state.time);
    if (!typed) clock.value = state.time.toFixed(3);
    Object.assign(slider, { value: state.time, ariaValueText: inSeconds(state.time) });
    show(speed, state.speed);
    show(query, state.query);
  };
}

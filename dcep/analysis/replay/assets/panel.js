// All that the page shows of one run.

const POINTING_PX = 14;
const ZOOM_STEP = 1.5;
const WHEEL_PX = [1, 33, 300]; // of a pixel, a line and a page, which are the units of wheels
const DOUBLING_PX = 300;
const FAULT_WORDS = new Map([
  ["crash", "crashed"],
  ["flat", "battery flat"],
  ["outage", "links out"],
  ["scarcity", "memory scarce"],
]);

function scoreOf({ scores, kinds }) {
  const sent = kinds.filter(({ kind }) => kind !== "beacon").reduce((sum, kind) => sum + kind.sent, 0);
  const parts = scores.map(
    ({ title, expected, detected, false: wrong }) =>
      (scores.length > 1 ? `${title.toLowerCase()} ` : "") +
      (expected ? `${counted(detected)} of ${counted(expected)} detected` : "no event expected") +
      (wrong ? ` · ${counted(wrong)} false` : ""),
  );
  return `Whole run: ${[...parts, `${counted(sent)} hops sent`].join(" · ")}`;
}

class Panel {
  constructor(run, camera, data, state, actions) {
    const stage = byId("stages").appendChild(fromTemplate("stage"));
    const detail = byId("details").appendChild(fromTemplate("detail"));
    const part = (selector) => stage.querySelector(selector);
    Object.assign(this, { run, camera, state, pen: new Pen(part(".map")), tip: part(".tip"), pointer: null });
    this.tree = new Tree(detail.querySelector(".operators"), run);
    this.list = new EntryList(detail.querySelector(".entries"), run, state, actions);
    this.story = new Story(detail.querySelector(".story"), part(".why"), run, data, state, actions);
    this.ferries = new FerryList(detail.querySelector(".ferries"), run, data.sampled);
    this.news = part(".news");
    this.lane = new Lane(run, data, state, actions);
    if (data.runs.length > 1)
      for (const heading of detail.querySelectorAll("h3")) heading.append(`: ${run.name}`);
    part("h2").textContent = stage.ariaLabel = run.name;
    part(".settings").textContent = [...run.settings, run.id].join("  ");
    part(".score").textContent = scoreOf(run);
    part(".map").ariaLabel =
      `Map of ${counted(run.nodes.length)} nodes, with their links, operators and messages`;
    const redrawing = (change) => (event) => {
      change(event);
      actions.redraw();
    };
    part(".in").onclick = redrawing(() => camera.zoomBy(ZOOM_STEP));
    part(".out").onclick = redrawing(() => camera.zoomBy(1 / ZOOM_STEP));
    part(".fit").onclick = redrawing(() => camera.fit());
    part(".map").onpointerleave = redrawing(() => (this.pointer = null));
    part(".map").onpointerdown = part(".map").onpointermove = redrawing((event) => this.point(event));
    const onWheel = redrawing((event) => {
      event.preventDefault();
      const factor = 2 ** clamp((-event.deltaY * WHEEL_PX[event.deltaMode]) / DOUBLING_PX, -2, 2);
      camera.zoomAt([event.offsetX, event.offsetY], factor, this.pen);
    });
    part(".map").addEventListener("wheel", onWheel, { passive: false });
  }

  point({ offsetX, offsetY, buttons, type }) {
    const dragged = buttons && type === "pointermove" && this.pointer;
    if (dragged) this.camera.drag(offsetX - this.pointer[0], offsetY - this.pointer[1], this.pen);
    this.pointer = [offsetX, offsetY];
  }

  update() {
    this.scene = sceneOf(this.run, this.state);
    this.points = drawMap(this.pen, this.run, this.scene, this.camera, this.state);
    this.lane.update(this.scene);
    this.tree.update(this.scene, this.state.query);
    for (const part of [this.ferries, this.list, this.story]) part.update(this.scene);
    const news = this.scene.news.filter((row) => row !== this.scene.change);
    const latest = news.at(-1);
    const more = news.length > 1 ? ` And ${counted(news.length - 1)} more.` : "";
    setText(this.news, latest ? entryInWords(this.run, latest) + more : "");
    const node = this.pointedAt();
    this.tip.hidden = !node;
    if (node) setText(this.tip, this.described(node));
  }

  pointedAt() {
    if (!this.pointer) return undefined;
    const off = ({ node }) => (this.points[node] ? distance(this.points[node], this.pointer) : Infinity);
    return this.run.nodes.filter((node) => off(node) < POINTING_PX).sort((a, b) => off(a) - off(b))[0];
  }

  described({ node, sink, producer, streams, ferry, node_class, located }) {
    const { run, scene } = this;
    const here = (rows) => rows.filter((row) => row.node === node);
    const stays = here(scene.stays);
    const named = (stay) =>
      run.queries.length > 1 ? `${stay.operator_id} of query ${stay.query_id}` : stay.operator_id;
    return [
      `Node ${run.labelOf(node)}`,
      node_class && `class: ${node_class}`,
      located && `at ${scene.places[node].map((metres) => metres.toFixed(1)).join(", ")} m`,
      sink && "sink",
      producer && "producer",
      ferry && "ferry",
      streams !== null && `source of ${streams}`,
      ...here(scene.attachments).map(({ unit }) => `attached to ${run.labelOf(unit)}`),
      stays.length && shortened(`operators: ${stays.map(named).join(", ")}`, 200),
      here(scene.carried).length && shortened(`carries ${cargoInWords(here(scene.carried))}`, 300),
      ...here(scene.faults).map((fault) => FAULT_WORDS.get(fault.kind) ?? fault.kind),
    ]
      .filter(Boolean)
      .join("\n");
  }
}

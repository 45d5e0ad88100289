// What is true of a run at one time, whatever way it is drawn.

/** In metres, or null while the node is absent. It rests before its first corner and after its last. */
function positionAt(path, time) {
  if (!path) return null;
  const next = firstWhere(path.length, (index) => path[index].time > time);
  const [from, to] = [path[Math.max(next - 1, 0)], path[Math.min(next, path.length - 1)]];
  if (from.x_m === null) return null;
  if (from === to || to.x_m === null) return [from.x_m, from.y_m];
  const done = (time - from.time) / (to.time - from.time);
  return [from.x_m + (to.x_m - from.x_m) * done, from.y_m + (to.y_m - from.y_m) * done];
}

const instanceOf = (row) => `${row.query_id} ${row.operator_id} ${row.replica} ${row.node}`;
const isFailure = (step) => step.kind === "failed" || step.kind === "blocked";
const isDown = (fault) => fault.kind === "crash" || fault.kind === "flat";

/** Whether a row of any query, or of none, passes the viewer's choice. */
const ofChosenQuery = (state, row) => !state.alone || row.query_id === state.query;

/** A run that is over stays as it ended, while the other goes on. */
function sceneOf(run, state) {
  const time = Math.min(state.time, run.end);
  const linger = Math.max(0, state.linger - (state.time - time));
  const notice = Math.max(0, state.notice - (state.time - time));
  const { event, change } = state.chosen?.of.get(run) ?? {};
  const wanted = (row) => !state.hidden.has(row.kind) && ofChosenQuery(state, row);
  const places = run.nodes.map(({ node }) => positionAt(run.paths.get(node), time));
  const faults = run.faults.at(time);
  const down = new Set(faults.filter(isDown).map((fault) => fault.node));
  const paused = new Set(run.pauses.at(time).map(instanceOf));
  const live = (links) => links.at(time).filter(({ a, b }) => !down.has(a) && !down.has(b));
  const chosen = (rows) => rows.filter((row) => ofChosenQuery(state, row));
  return {
    time,
    linger,
    over: state.time > run.end,
    event,
    story: event ? storyOf(run, event) : [],
    change,
    news: run.changes
      .at(time, notice)
      .filter((row) => row.time >= time - notice && (row.kind === "fault" || ofChosenQuery(state, row))),
    places,
    faults,
    down,
    links: live(run.links),
    wires: live(run.wires),
    attachments: run.attachments.at(time),
    stays: run.stays
      .at(time)
      .map((stay) => ({ ...stay, active: !paused.has(instanceOf(stay)) && !down.has(stay.node) })),
    shares: run.shares.at(time),
    migrations: chosen(run.migrations.at(time, notice)),
    proximities: run.proximities.at(time),
    ranges: chosen(run.ranges.at(time)),
    hops: run.hops.at(time, linger).filter(wanted),
    receptions: run.receptions.at(time, linger).filter(wanted),
    carried: run.carried.at(time).filter(wanted),
    detections: chosen(run.detections.at(time, linger)),
  };
}

// Keeps the instant and the choice in the address, as in #t=749.5&event=0:2, and follows one that is given.

const REWRITE_MS = { paused: 100, playing: 1000 }; // browsers refuse to do it much more often

function addressOf({ runs }, { time, chosen, query }) {
  const parts = [`t=${Number(time.toFixed(6))}`];
  if (chosen) {
    const { run, row } = chosen;
    parts.push(row.key ? `event=${row.key}` : `change=${run.changes.rows.indexOf(row)}`);
    if (run !== runs[0]) parts.push("run=2");
  }
  if (runs.some((run) => run.queries.length > 1)) parts.push(`query=${query}`);
  return `#${parts.join("&")}`;
}

/** Whatever it does not understand is ignored, but a page that was thinned tells of an event that it lacks. */
function followAddress({ runs }, actions) {
  const given = new URLSearchParams(location.hash.slice(1));
  const number = (name) => Number.parseFloat(given.get(name));
  const run = runs[number("run") - 1] ?? runs[0];
  const key = given.get("event");
  if (/^p?\d+:\d+$/.test(key) && !run.byKey.has(key))
    byId("notes")?.append(element("li", {}, `This page does not list event ${key}. Write it again with --event ${key}.`));
  actions.choose(run, run.byKey.get(key) ?? run.changes.rows[number("change")]);
  if (Number.isFinite(number("t"))) actions.seek(number("t"));
  if (runs.some((each) => each.queries.some(({ query_id }) => query_id === number("query"))))
    actions.set({ query: number("query") });
}

/** Gives the function that writes the state there. A notebook's frame has no address. */
function keepAddress(data, state, actions) {
  if (location.protocol === "about:") return () => {};
  addEventListener("hashchange", () => followAddress(data, actions));
  followAddress(data, actions);
  let [written, writtenAt, timer] = [addressOf(data, state), -Infinity, null];
  return function write() {
    const address = addressOf(data, state);
    clearTimeout(timer);
    if (address === written) return;
    const wait = writtenAt + REWRITE_MS[state.playing ? "playing" : "paused"] - performance.now();
    if (wait > 0) return void (timer = setTimeout(write, wait));
    [written, writtenAt] = [address, performance.now()];
    history.replaceState(null, "", location.href.split("#")[0] + address);
  };
}

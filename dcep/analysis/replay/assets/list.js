// A run's list of what happened: its expected events, delivered or missed, and its changes.

function nameOfEvent(run, { key, query_id }) {
  const [first, second] = key.replace("p", "").split(":");
  if (query_id === null) return `event ${first} for subscription ${second}`;
  return `expected event ${second}${run.queries.length > 1 ? ` of query ${first}` : ""}`;
}

function changeInWords({ time, end, kind, text }) {
  const lasts = end - time >= 0.0005 && end < Infinity;
  return lasts ? `${text} It ${kind === "fault" ? "lasts" : "takes"} ${inSeconds(end - time)}.` : text;
}

function entryInWords(run, row) {
  if (!row.key) return `${inSeconds(row.time)} · ${changeInWords(row)}`;
  const fate = row.cause
    ? `missed: ${run.phrases.get(row.cause)}`
    : `delivered at ${inSeconds(row.delivered)}`;
  return `${inSeconds(row.due)} · ${nameOfEvent(run, row).replace("expected ", "")} · ${fate}`;
}

class EntryList {
  constructor(card, run, state, actions) {
    const [filter, list, none] = [".filter", ".list", ".none"].map((part) => card.querySelector(part));
    const entries = [...run.changes.rows, ...run.events].sort(
      (a, b) => (a.due ?? a.time) - (b.due ?? b.time),
    );
    Object.assign(this, { filter, list, entries, run, state, listedFor: null, marked: undefined });
    const kinds = [...grouped(run.changes.rows, (change) => change.kind)];
    const choices = [
      ["delivered", run.score.detected, (row) => row.key && !row.cause],
      ["missed", run.score.missed, (row) => row.cause],
      ...run.causes.map(({ cause, phrase, misses }) => [
        `missed: ${phrase}`,
        misses,
        (row) => row.cause === cause,
      ]),
      ...kinds.map(([kind, rows]) => [`${kind}s`, rows.length, (row) => row.kind === kind]),
    ].filter(([, count]) => count);
    this.filters = [() => true, ...choices.map((choice) => choice[2])];
    filter.append(
      new Option("everything"),
      ...choices.map(([name, count]) => new Option(`${name} (${counted(count)})`)),
    );
    filter.hidden = list.hidden = !entries.length;
    none.hidden = !list.hidden;
    filter.onchange = actions.redraw;
    list.onchange = list.onclick = () => list.value && actions.choose(run, entries[list.value]);
  }

  /** Those that pass the filters, in order of time. A fault is of every query. */
  listed() {
    const passes = this.filters[this.filter.selectedIndex];
    return this.entries.filter(
      (row) => passes(row) && (row.kind === "fault" || ofChosenQuery(this.state, row)),
    );
  }

  update({ event, change }) {
    const { run, state, list, entries } = this;
    const filters = JSON.stringify([this.filter.selectedIndex, state.alone && state.query]);
    if (filters !== this.listedFor) {
      const listed = new Set(this.listed());
      const option = (row, value) =>
        element(
          "option",
          { value, className: row.kind ?? (row.cause ? "missed" : "delivered") },
          entryInWords(run, row),
        );
      list.replaceChildren(...entries.flatMap((row, index) => (listed.has(row) ? option(row, index) : [])));
    }
    const marked = event ?? change;
    if (marked !== this.marked || filters !== this.listedFor) list.value = entries.indexOf(marked);
    Object.assign(this, { listedFor: filters, marked });
  }
}

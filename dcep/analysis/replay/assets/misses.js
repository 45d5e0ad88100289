// A run's list of misses, and why the chosen one was lost.

function nameOfMiss(run, miss) {
  if (miss.query_id === null) return `event ${miss.publication_id} for subscription ${miss.subscription_id}`;
  return `event ${miss.expected_id}${run.queries.length > 1 ? ` of query ${miss.query_id}` : ""}`;
}

class MissList {
  constructor(card, why, run, state, actions) {
    const [causes, list, none] = [".causes", ".list", ".none"].map((part) => card.querySelector(part));
    Object.assign(this, { causes, list, why, run, state, listedFor: null, explained: undefined });
    causes.append(new Option(`all causes (${counted(run.score.missed)})`, ""));
    for (const { cause, phrase, misses } of run.causes)
      causes.append(new Option(`${phrase} (${counted(misses)})`, cause));
    causes.hidden = list.hidden = !run.misses.length;
    none.hidden = !list.hidden;
    none.textContent = run.score.expected ? "Nothing was missed." : "No event was expected in this run.";
    this.hint = run.misses.length
      ? "Click a miss, on the timeline or in the list, to see where and why it was lost."
      : none.textContent;
    causes.onchange = actions.redraw;
    list.onchange = list.onclick = () => list.value && actions.select(run, run.misses[list.value]);
  }

  /** Those that pass the filters, in order of time. */
  listed() {
    const cause = this.causes.value;
    return this.run.misses.filter(
      (miss) => ofChosenQuery(this.state, miss) && (!cause || miss.cause === cause),
    );
  }

  update({ miss }) {
    const { run, state, list } = this;
    const filters = JSON.stringify([this.causes.value, state.alone && state.query]);
    if (filters !== this.listedFor) {
      const listed = new Set(this.listed());
      const option = (each, index) =>
        new Option(
          `${inSeconds(each.due)} · ${nameOfMiss(run, each)} · ${run.phrases.get(each.cause)}`,
          index,
        );
      list.replaceChildren(
        ...run.misses.flatMap((each, index) => (listed.has(each) ? option(each, index) : [])),
      );
    }
    if (miss !== this.explained || filters !== this.listedFor) {
      list.value = run.misses.indexOf(miss);
      this.why.replaceChildren(...(miss ? this.explanation(miss) : [this.hint]));
    }
    Object.assign(this, { listedFor: filters, explained: miss });
  }

  explanation(miss) {
    const { run } = this;
    const where = miss.node === null ? "" : ` on node ${run.labelOf(miss.node)}`;
    const absent =
      miss.node !== null && !positionAt(run.paths.get(miss.node), miss.time) ? ", which is absent" : "";
    const when = miss.time === null ? "" : ` at ${inSeconds(miss.time)}`;
    return [
      element("strong", {}, `Missed: ${run.phrases.get(miss.cause)}. `),
      element("span", {}, `${miss.detail} `),
      `(${nameOfMiss(run, miss)}, due at ${inSeconds(miss.due)}; lost${when}${where}${absent})`,
    ];
  }
}

// The chosen event in words: what became of it in each run, and its steps.

function fateInWords({ cause, delivered, due }, run) {
  return cause
    ? `missed it too: ${run.phrases.get(cause)}`
    : `delivered it at ${inSeconds(delivered)}, ${inSeconds(delivered - due)} after it was due`;
}

class Story {
  constructor(card, why, run, data, state, actions) {
    const [steps, none] = [".steps", ".none"].map((part) => card.querySelector(part));
    Object.assign(this, { card, why, steps, none, run, data, state, actions, told: undefined, story: [] });
    steps.onclick = ({ target }) => this.go([...steps.children].indexOf(target.closest("li")));
    steps.onkeydown = (event) => {
      const to = { ArrowDown: this.index + 1, ArrowUp: this.index - 1, Home: 0, End: this.story.length - 1 };
      if (!(event.key in to)) return;
      event.preventDefault();
      this.go(to[event.key]);
    };
  }

  go(index) {
    if (!this.story[index]) return;
    this.index = index;
    this.actions.show(this.run, this.story[index]);
  }

  update({ event, story }) {
    const { state, steps } = this;
    if (state.chosen !== this.told) this.tell(event, story);
    // Of several steps at one instant, the one that was gone to stays the present one.
    if (story[this.index]?.time !== state.time)
      this.index = firstWhere(story.length, (index) => story[index].time > state.time) - 1;
    const line = steps.children[this.index];
    if (line === this.line) return;
    this.line?.removeAttribute("aria-selected");
    line?.setAttribute("aria-selected", "true");
    steps.setAttribute("aria-activedescendant", line?.id ?? "");
    steps.classList.toggle("unbegun", !line);
    steps.scrollTop = line ? line.offsetTop - (steps.clientHeight - line.offsetHeight) / 2 : 0;
    this.line = line;
  }

  tell(event, story) {
    const { run, state, data } = this;
    const first = story.findIndex((step) => step === state.chosen?.step);
    Object.assign(this, { story, told: state.chosen, index: first, line: null });
    const line = ({ time, end, kind, text }, index) => {
      const until =
        inSeconds(end) === inSeconds(time) ? [] : [element("small", {}, `(to ${inSeconds(end)})`)];
      const properties = { id: `step-${data.runs.indexOf(run)}-${index}`, role: "option", className: kind };
      return element(
        "li",
        properties,
        element("time", {}, inSeconds(time)),
        element("span", {}, text, " ", ...until),
      );
    };
    this.steps.replaceChildren(...story.map(line));
    this.steps.hidden = !story.length;
    this.card.querySelector(".which").textContent = event ? nameOfEvent(run, event) : "";
    this.none.textContent = this.remark(event);
    this.why.replaceChildren(...this.summary(event));
  }

  remark(event) {
    if (!event) return "Choose an event to follow it from its sources to the sink.";
    if (!event.followed)
      return `This page has no room for its way. Write it again with --event ${event.key}.`;
    return event.story.length > MAX_STEPS
      ? `The last ${counted(MAX_STEPS)} of ${counted(event.story.length)} steps:`
      : "";
  }

  summary(event) {
    const { run, state, data } = this;
    const { row, run: owner } = state.chosen ?? {};
    if (row && !row.key && owner === run)
      return [element("span", {}, `At ${inSeconds(row.time)}: ${changeInWords(row)}`)];
    if (row?.key && !event)
      return [
        data.twins
          ? "This run does not expect that event."
          : "This run has other events, so none is the same.",
      ];
    if (!event) {
      if (!run.score.expected) return ["No event was expected in this run."];
      return [
        `${run.score.missed ? "" : "Nothing was missed. "}Choose an event or a change, on the timeline or in the list.`,
      ];
    }
    const about = `(${nameOfEvent(run, event)}, due at ${inSeconds(event.due)})`;
    if (!event.cause) {
      const verdict = element(
        "strong",
        { className: "delivered" },
        `Delivered at ${inSeconds(event.delivered)}, `,
      );
      const delay = element("span", {}, `${inSeconds(event.delivered - event.due)} after it was due. `);
      return [verdict, delay, about];
    }
    const verdict = element("strong", {}, `Missed: ${run.phrases.get(event.cause)}. `);
    return [verdict, ...this.elsewhere(event), element("span", {}, `${event.detail} `), about];
  }

  /** What the other run made of a miss. */
  elsewhere({ key }) {
    const other = this.data.twins && this.data.runs.find((run) => run !== this.run);
    const twin = other && other.byKey.get(key);
    if (!twin) return [];
    const name = other.name === this.run.name ? "The other run" : other.name;
    const text = `${name} ${fateInWords(twin, other)}.`;
    const onclick = () => this.actions.show(other, { time: twin.delivered, way: [twin.node] });
    return [
      twin.cause
        ? element("span", { className: "twin" }, text)
        : element("button", { className: "twin", onclick }, text),
      " ",
    ];
  }
}

// The dialog of a point's runs: what each missed and why, and the command that writes its replay.

function replayCommand(point, id, seed, again) {
  if (!again) return shell("dcep", "view", archive.path, id, "--out", `replay-${id}.html`);
  const folder = `results/run-${id}`;
  const steps = [
    shell("dcep", "run", point.overrides, `seed=${seed}`, "--out", folder),
    shell("dcep", "view", folder, "--out", `${folder}.html`),
  ].join(" && ");
  return archive.project ? `(${shell("cd", archive.project)} && ${steps})` : steps;
}

// `dcep view` adds an anchor for each replay that it writes into the page's folder. A file may be written again.
function replayLink(id) {
  const anchors = ownFolder(archive.usual) ? document.querySelectorAll("a[data-replay]") : [];
  const runs = new Map(Array.from(anchors, ({ href, dataset }) => [href, dataset.replay]));
  const href = [...runs.keys()].findLast((file) => runs.get(file) === id);
  return href ? element("a", { href }, "Open its replay") : null;
}

function whyMissed(phrases, missed, deployed, causes) {
  const phrase = (cause) => (Object.hasOwn(phrases, cause) ? phrases[cause] : cause);
  const lines = d3.sort(causes, ([, , count]) => -count).map(
    ([cause, root, count]) => `${rounded(count)}: ${phrase(cause)}${root === cause ? "" : `, set off by: ${phrase(root)}`}`,
  );
  if (missed && !causes.length) lines.push("not logged");
  if (deployed !== null && deployed < 1) lines.push(`${rounded(100 * deployed)} % of the operators were deployed`);
  return lines.join("\n") || "–";
}

// `measure` is that of the sweep to list, and `marked` a run to start at.
function showRuns(data, sweep, point, measure, summary, marked) {
  const dialog = byId("runs");
  const fill = (again) => {
    const rows = point.runs.map(([id, seed, due, missed, deployed, causes], place) => [
      seed,
      ...(measure.runs ? [rounded(measure.runs[point.first + place])] : []),
      due === null ? "–" : `${rounded(missed)} of ${rounded(due)}`,
      whyMissed(data.causes, missed, deployed, causes),
      [replayLink(id), commandLine(replayCommand(point, id, seed, again))],
    ]);
    const columns = ["Seed", ...(measure.runs ? [measure.label] : []), "Missed", "Why", "Command that writes its replay"];
    const made = table(columns, rows);
    for (const { cells } of made.rows) columns.forEach((name, place) => (cells[place].dataset.label = name));
    made.rows[point.runs.findIndex(([id]) => id === marked) + 1].classList.toggle("marked", Boolean(marked));
    byId("runs-table").replaceChildren(made);
  };
  const again = !point.logged || !archive.found;
  const choice = checkbox("again", "Simulate the run again first, which needs no archive", again, fill);
  choice.control.disabled = !point.logged;
  choice.title = point.logged ? "" : "The archive has no messages of these runs";
  byId("runs-title").textContent = sweep.keys.map(({ titles }, key) => titles[point.at[key]]).join(" · ");
  byId("runs-summary").textContent = summary;
  byId("runs-choice").replaceChildren(choice);
  fill(again);
  dialog.showModal();
  dialog.querySelector(".marked button")?.focus();
}

function showRun(data, id) {
  for (const sweep of data.sweeps) {
    const point = sweep.points.find(({ runs }) => runs.some(([own]) => own === id));
    if (point) return showRuns(data, sweep, point, sweep.measures[0], "", id);
  }
}

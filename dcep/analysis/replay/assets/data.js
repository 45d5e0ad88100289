// Unpacks what page.py wrote. From here on, times are in seconds.

const seconds = (microseconds) => (microseconds === null ? null : microseconds / 1e6);

function rowsOf(columns) {
  const names = Object.keys(columns);
  const fields = names.map((name) => [
    name.replace(/_us$/, ""),
    name.endsWith("_us") ? columns[name].map(seconds) : columns[name],
  ]);
  return columns[names[0]].map((_, index) => {
    const row = {};
    for (const [name, values] of fields) row[name] = values[index];
    return row;
  });
}

function spansOf({ gap_us, length_us, ...others }) {
  let now = 0;
  const time_us = gap_us.map((gap) => (now += gap));
  const end_us = length_us.map((length, index) => (length === null ? Infinity : time_us[index] + length));
  return new Spans(rowsOf({ time_us, end_us, ...others }));
}

function runOf({ tables, end_us, ...heading }) {
  const run = { ...heading, end: seconds(end_us) };
  for (const [name, columns] of Object.entries(tables))
    run[name] = columns.gap_us ? spansOf(columns) : rowsOf(columns);
  const total = (name) => run.scores.reduce((sum, score) => sum + score[name], 0);
  const [expected, detected] = [total("expected"), total("detected")];
  [run.phases, run.score] = [run.phases[0], { expected, detected, missed: expected - detected }];
  run.paths = grouped(run.corners, (corner) => corner.node);
  run.trees = grouped(run.operators, (operator) => operator.query_id);
  run.phrases = new Map(run.causes.map(({ cause, phrase }) => [cause, phrase]));
  for (const event of run.events)
    event.delivered = event.delay === null ? null : seconds(Math.round((event.due + event.delay) * 1e6));
  run.byKey = new Map(run.events.map((event) => [event.key, event]));
  run.misses = run.events.filter((event) => event.cause);
  const detections = run.events.filter((event) => !event.cause).sort((a, b) => a.delivered - b.delivered);
  run.detections = new Spans(
    detections.map(({ query_id, node, delivered }) => ({ query_id, node, time: delivered, end: delivered })),
  );
  run.labelOf = (node) => String(run.nodes[node].label);
  return run;
}

/** Its steps, in order of time. */
function storyOf(run, event) {
  let number = 0;
  return (event.steps ??= event.story.map((gap) => run.steps.rows[(number += gap)]).slice(-MAX_STEPS));
}

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { runs, end_us, ...others } = await new Response(stream).json();
  return { ...others, end: seconds(end_us), runs: runs.map(runOf) };
}

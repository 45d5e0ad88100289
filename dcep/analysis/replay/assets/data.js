// Unpacks what encoding.py wrote. From here on, times are in seconds.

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
  run.labelOf = (node) => String(run.nodes[node].label);
  return run;
}

async function unpacked(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { runs, end_us, ...others } = await new Response(stream).json();
  return { ...others, end: seconds(end_us), runs: runs.map(runOf) };
}

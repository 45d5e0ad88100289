// Finding what goes on at a time.

/** The first index at which `holds`, which is false up to there and true from there on. */
function firstWhere(length, holds) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Rows from `time` to before `end`, in order of `time`. */
class Spans {
  constructor(rows) {
    this.rows = rows;
    let latest = -Infinity;
    this.latestEnds = rows.map((row) => (latest = Math.max(latest, row.end)));
  }

  /** Those that have begun, and ended less than `linger` ago if at all. */
  at(time, linger = 0) {
    const { rows, latestEnds } = this;
    const since = time - linger;
    const found = [];
    for (let i = firstWhere(rows.length, (j) => latestEnds[j] > since); rows[i]?.time <= time; i++) {
      if (rows[i].end > since) found.push(rows[i]);
    }
    return found;
  }
}

function grouped(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (groups.has(key)) groups.get(key).push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

"""Quick runs whose rows must not change. `python -m tests.pinned` records them anew."""

import hashlib
import shlex
from collections import defaultdict
from pathlib import Path

from dcep.archive.digest import canonical, combined
from dcep.sim.run import simulate
from dcep.study.compose import run_config
from dcep.study.overrides import one_value_each

FILE = Path(__file__).with_name("pinned.txt")


def pinned():
    """By a run's overrides: its id and the digest of its rows."""
    rows = (line.split(" ", 2) for line in FILE.read_text().splitlines())
    return {overrides: (id, digest) for id, digest, overrides in rows}


def found(overrides):
    config, tables = run_config(one_value_each(shlex.split(overrides))), defaultdict(hashlib.sha256)
    simulate(config, lambda table, rows: tables[table].update(canonical(rows)))
    return config.run_id(), combined((name, tables[name].hexdigest()) for name in sorted(tables))[:16]


if __name__ == "__main__":
    FILE.write_text("".join(f"{' '.join(found(overrides))} {overrides}\n" for overrides in pinned()))

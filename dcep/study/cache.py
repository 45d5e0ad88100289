"""The run cache: a file per finished run, shared by all the studies of a results folder."""

import json
from functools import partial
from pathlib import Path

from dcep.archive.runfile import write_run
from dcep.errors import InputError
from dcep.simulation.config import RunConfig
from dcep.simulation.run import simulate
from dcep.study.plan import Run


def cached_run(cache: Path, run: Run) -> Path:
    """The run's file, simulated now if need be."""
    path = cache / f"{run.cache_key}.zip"
    if not path.exists():
        config = RunConfig.checked(json.loads(run.config))
        if Run.of(config) != run:
            raise InputError(
                "an input file or dcep itself changed while the sweep was running; start it again"
            )
        write_run(path, partial(simulate, config))
    return path

"""The run cache: a file per finished run, shared by all the studies of a results folder.

A file appears by one rename, and whoever writes it writes the same rows, so jobs need no locks.
"""

import json
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dcep.errors import InputError
from dcep.locations import CACHE
from dcep.study.provenance import simulator_key

if TYPE_CHECKING:
    from dcep.sim.config import RunConfig


class OutdatedPlan(InputError):
    """No fault of the run that finds it."""


class Run(NamedTuple):
    id: str
    config: str  # JSON
    cache_key: str

    @classmethod
    def of(cls, config: "RunConfig", id: str, as_json: str | None = None) -> "Run":
        return cls(id, as_json or config.to_json(), f"{simulator_key()}/{id}{config.log.tag}")

    def file(self, cache: Path) -> Path:
        return cache / f"{self.cache_key}.zip"

    def is_cached(self, cache: Path) -> bool:
        """A file that a power cut left without its end does not count."""
        return zipfile.is_zipfile(self.file(cache))


def new_runs(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if not run.is_cached(CACHE)]


def cached_run(cache: Path, run: Run) -> Path:
    """The run's file, simulated now if need be."""
    if not run.is_cached(cache):
        # Here, so that the process that watches over a batch starts fast and stays small.
        from dcep.archive.runfile import write_run
        from dcep.sim.run import checked, simulate

        config = checked(json.loads(run.config))
        if Run.of(config, config.run_id()) != run:
            raise OutdatedPlan(
                "an input file or dcep itself changed while the sweep was running; start it again"
            )
        write_run(run.file(cache), partial(simulate, config))
    return run.file(cache)

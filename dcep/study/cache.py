"""The cache that all studies of a results folder share: finished runs, what jobs need, and locks.

A run's file appears by one rename, and whoever writes it writes the same rows, so jobs need no lock for it.
A lock dies with its process, so a kill leaves none behind.
"""

import errno
import json
import pickle
import zipfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dcep.core.files import atomic, remove, size
from dcep.errors import InputError, warn
from dcep.locations import CACHE, RESULTS
from dcep.sim.shared import Shared, setting_of
from dcep.study.provenance import simulator_key

if TYPE_CHECKING:
    from dcep.archive.runfile import Write
    from dcep.sim.config import RunConfig


JOBS = CACHE / "jobs"
_LOCKS = CACHE / "locks"
_held = ExitStack()  # until the process ends


class OutdatedPlan(InputError):
    """No fault of the run that finds it."""


class Run(NamedTuple):
    id: str
    config: str  # JSON
    cache_key: str
    error: str = ""  # of a plug-in that failed before the run had a config

    @classmethod
    def of(cls, config: "RunConfig", id: str, as_json: str | None = None) -> "Run":
        return cls(id, as_json or config.to_json(), f"{simulator_key()}/{id}{config.log.tag}")

    @property
    def setting(self) -> Hashable:
        return setting_of(self.config)

    def file(self, cache: Path) -> Path:
        return cache / f"{self.cache_key}.zip"

    def is_cached(self, cache: Path) -> bool:
        """A file that a power cut left without its end does not count."""
        return zipfile.is_zipfile(self.file(cache))


def new_runs(runs: Iterable[Run]) -> list[Run]:
    return [run for run in runs if not run.is_cached(CACHE)]


def cached_run(cache: Path, run: Run, watch: "Write | None" = None, shared: Shared | None = None) -> Path:
    """The run's file, simulated now if need be. Then `watch` is shown its rows too."""
    if run.error:
        raise InputError(run.error)
    if not run.is_cached(cache):
        # Here, so that the process that watches over a batch starts fast and stays small.
        from dcep.archive.runfile import Encoder, write_run
        from dcep.sim.run import checked, simulate

        config = checked(json.loads(run.config))
        if Run.of(config, config.run_id()) != run:
            raise OutdatedPlan(
                "an input file or dcep itself changed while the sweep was running; start it again"
            )
        encoder = None if shared is None else shared.once(Encoder, Encoder)
        write_run(run.file(cache), lambda write: simulate(config, write, shared), watch, encoder)
    return run.file(cache)


class JobFiles:
    """What the planner leaves for jobs, so that none plans again or gets settings through a shell."""

    def __init__(self, name: str) -> None:
        self.folder = JOBS / name

    def clear(self) -> None:
        remove(self.folder)

    def save(self, key: str, value: Any) -> None:
        with atomic(self._path(key)) as partial:
            partial.write_bytes(pickle.dumps(value))

    def load(self, key: str) -> Any:
        return pickle.loads(self._path(key).read_bytes())

    def outcome(self, batch: str) -> Path:
        """Where a finished batch lists its failed runs."""
        return self.folder / f"{batch}.done"

    def tally(self, batch: str) -> Path:
        """Has a byte for each run that the batch has finished."""
        return self.folder / f"{batch}.tally"

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.pickle"


@contextmanager
def _lock(name: str, busy: str = "") -> Iterator[None]:
    """Waits for the lock, unless there is a message to refuse with."""
    from filelock import FileLock, Timeout  # which a simulating job need not load

    lock = FileLock(_LOCKS / name, blocking=not busy, thread_local=False, fallback_to_soft=False)
    with ExitStack() as held:
        try:
            held.enter_context(lock)
        except Timeout:
            raise InputError(busy) from None
        except OSError as error:
            if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            if busy:
                warn([f"{RESULTS} is on a file system without locks; run one sweep at a time"])
        yield


def claim_results(name: str) -> None:
    """For a sweep, until it ends."""
    busy = f"{RESULTS / name}: another sweep is writing here; wait for it, or use another name"
    with _lock(".cache"):  # which pruning holds throughout
        _held.enter_context(_lock(f"{name}.sweep", busy))
    with writing(name):
        pass  # a job may have outlived a killed sweep


def writing(name: str) -> AbstractContextManager[None]:
    """For a job that writes into a study's folder."""
    return _lock(f"{name}.job")


def prune_cache(dry_run: bool) -> int:
    """Removes what this version of the simulator cannot use, and what killed sweeps left. Gives the bytes."""
    if not CACHE.is_dir():
        return 0
    with _lock(".cache"):
        for sweep in _LOCKS.glob("*.sweep"):
            with _lock(sweep.name, f"{CACHE}: a sweep is using it; wait for it to end"):
                pass
        current = CACHE / simulator_key()
        others = (path for path in CACHE.glob("[0-9a-f]" * len(current.name)) if path != current)
        stale = [*others, *current.rglob(".*.partial"), JOBS]
        freed = sum(map(size, stale))
        for path in [] if dry_run else stale:
            remove(path)
    return freed

"""Removes from the run cache what this version of the simulator cannot use."""

from dcep.core.files import remove, size
from dcep.locations import CACHE
from dcep.study.handover import JOBS
from dcep.study.locks import whole_cache
from dcep.study.provenance import simulator_key


def prune_cache(dry_run: bool) -> int:
    """Gives the bytes. What killed sweeps left behind goes too."""
    if not CACHE.is_dir():
        return 0
    with whole_cache():
        current = CACHE / simulator_key()
        others = (path for path in CACHE.glob("[0-9a-f]" * len(current.name)) if path != current)
        stale = [*others, *current.rglob(".*.partial"), JOBS]
        freed = sum(map(size, stale))
        for path in [] if dry_run else stale:
            remove(path)
    return freed

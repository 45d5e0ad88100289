"""Keeps sweeps out of each other's way. A lock dies with its process, so a kill leaves none behind."""

import errno
import fcntl
from pathlib import Path
from typing import IO

from dcep.errors import InputError, warn
from dcep.locations import CACHE, RESULTS

_FOLDER = CACHE / "locks"
_held: list[IO[str]] = []


def claim_results(name: str) -> None:
    """For a sweep, until it ends."""
    _held.append(_lock(_FOLDER / ".cache", fcntl.LOCK_SH))
    busy = f"{RESULTS / name}: another sweep is writing here; wait for it, or use another name"
    _held.append(_lock(_FOLDER / f"{name}.sweep", fcntl.LOCK_EX, busy))
    writing(name).close()  # a job may have outlived a killed sweep


def writing(name: str) -> IO[str]:
    """For a job that writes into a study's folder, until it is closed."""
    return _lock(_FOLDER / f"{name}.job", fcntl.LOCK_EX)


def whole_cache() -> IO[str]:
    return _lock(_FOLDER / ".cache", fcntl.LOCK_EX, f"{CACHE}: a sweep is using it; wait for it to end")


def _lock(path: Path, kind: int, busy: str = "") -> IO[str]:
    """Waits for the lock, unless there is a message to refuse with."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+")
    try:
        fcntl.flock(file, kind | (fcntl.LOCK_NB if busy else 0))
    except BlockingIOError:
        file.close()
        raise InputError(busy) from None
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        if busy:
            warn([f"{RESULTS} is on a file system without locks; run one sweep at a time"])
    return file

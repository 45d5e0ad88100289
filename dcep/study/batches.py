"""Simulates runs in a watched process, so that even one that crashes it takes no other with it."""

import math
import multiprocessing
import signal
import traceback
from collections.abc import Callable, Generator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple, TypeVar

from dcep.core.garbage import collect_rarely
from dcep.errors import InputError
from dcep.study.cache import OutdatedPlan, Run, cached_run

MAX_BATCH_RUNS = 1000

T = TypeVar("T")


class Failure(NamedTuple):
    reason: str
    details: str = ""


def make_batches(runs: Sequence[T], slots: int) -> list[list[T]]:
    """As few batches as fill the slots evenly: starting a process costs as much as dozens of runs."""
    count = min(len(runs), slots * math.ceil(len(runs) / slots / MAX_BATCH_RUNS))
    batches: list[list[T]] = [[] for _ in range(count)]
    for index, run in enumerate(runs):
        # Each pass starts one batch further on, lest one get all the runs of a slow placement.
        batches[(index + index // count) % count].append(run)
    return batches


def simulate_each(
    runs: Sequence[Run],
    cache: Path,
    timeout_s: float | None = None,
    warm_up: Callable[[], None] | None = None,
) -> Generator[tuple[Run, Failure | None], None, None]:
    """Raises what is no run's fault, such as a full disk, and TimeoutError if a run outlasts `timeout_s`."""
    done = 0
    while done < len(runs):
        receiver, sender = multiprocessing.Pipe(duplex=False)
        worker = multiprocessing.get_context("spawn").Process(
            target=_work, args=(runs[done:], cache, warm_up, sender)
        )
        worker.start()
        sender.close()
        try:
            for run in runs[done:]:
                done += 1
                if not receiver.poll(timeout_s):
                    raise TimeoutError
                if isinstance(outcome := receiver.recv(), Exception):
                    raise outcome
                yield run, outcome
        except EOFError:
            worker.join()
            yield run, Failure(ending(worker.exitcode or 0))
        finally:
            worker.kill()
            worker.join()


def _work(runs: Sequence[Run], cache: Path, warm_up: Callable[[], None] | None, outcomes: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the watcher ends it
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # and it ends with the watcher
    collect_rarely()
    if warm_up:
        warm_up()
    for run in runs:
        outcomes.send(_attempt(run, cache))


def _attempt(run: Run, cache: Path) -> Failure | Exception | None:
    try:
        cached_run(cache, run)
    except OutdatedPlan as error:
        return error
    except OSError as error:
        return OSError(error.errno, error.strerror or str(error), error.filename or str(cache))
    except InputError as error:
        return Failure(str(error))
    except MemoryError:
        return Failure("out of memory", traceback.format_exc())
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())
    return None


def ending(status: int) -> str:
    """Of a process. A signal is negative."""
    if status == -signal.SIGKILL:
        return "its process was killed, perhaps for want of memory"
    return f"its process ended with {signal.strsignal(-status) if status < 0 else f'status {status}'}"

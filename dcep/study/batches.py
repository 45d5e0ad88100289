"""Simulates runs in a watched process, so that even one that crashes it takes no other with it."""

import gc
import math
import multiprocessing
import signal
import traceback
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Hashable, Iterator, Sequence
from itertools import chain, groupby
from multiprocessing.connection import Connection
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from dcep.core.garbage import collect_rarely
from dcep.errors import InputError
from dcep.sim.shared import Shared
from dcep.study.cache import OutdatedPlan, Run, cached_run

MAX_BATCH_RUNS = 1000
MAX_TURN_RUNS = 64  # that a batch is dealt at once
LEAST_TURNS = 8  # of a batch, so that all take about as long


class Failure(NamedTuple):
    reason: str
    details: str = ""


def count_batches(runs: int, slots: int) -> int:
    """As few as fill the slots evenly: starting a process costs as much as dozens of runs."""
    return min(runs, slots * math.ceil(runs / slots / MAX_BATCH_RUNS))


def make_batches(runs: Sequence[Run], slots: int) -> list[list[Run]]:
    """Runs of one setting follow each other, and mostly in one batch, so that they can share."""
    if not (count := count_batches(len(runs), slots)):
        return []
    settings = defaultdict[Hashable, deque[Run]](deque)
    for run in runs:
        settings[run.setting].append(run)
    # The first is timed with the work that they share, so that must not always be the same policy.
    for number, alike in enumerate(settings.values()):
        alike.rotate(-number)
    batches: list[list[Run]] = [[] for _ in range(count)]
    turn_runs = max(1, min(MAX_TURN_RUNS, len(runs) // count // LEAST_TURNS))
    in_turns = len(runs) - len(runs) % (count * turn_runs)  # the rest are dealt singly
    for index, run in enumerate(chain.from_iterable(settings.values())):
        turn = index // turn_runs if index < in_turns else index
        # Each pass starts one batch further on, lest one get all the runs of a slow placement.
        batches[(turn + turn // count) % count].append(run)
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
    for outcome in attempt_each(runs, cache):
        outcomes.send(outcome)


def attempt_each(runs: Sequence[Run], cache: Path) -> Iterator[Failure | Exception | None]:
    """In this process."""
    for _, alike in groupby(runs, attrgetter("setting")):
        shared = Shared()
        for run in alike:
            yield _attempt(run, cache, shared)
            gc.collect(0)  # a run is few objects, but they hold large tables


def _attempt(run: Run, cache: Path, shared: Shared) -> Failure | Exception | None:
    try:
        cached_run(cache, run, shared=shared)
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

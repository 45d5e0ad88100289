"""Spares Python's cycle collector a search in which it would find nothing."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For a process of dcep's own. Searching what it imports, and all again at its end, takes a third of it."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """For work that piles up events, messages or indexes: searching them can take a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()

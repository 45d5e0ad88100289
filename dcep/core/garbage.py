"""Spares Python's cycle collector a search in which it would find nothing."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """For dcep's own processes. To search their imports, and all again at the end, takes half a second."""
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

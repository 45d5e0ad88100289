"""Spares Python's cycle collector a search in which it would find nothing."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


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


@contextmanager
def dying_young() -> Iterator[None]:
    """Or a short run's objects grow old, and every few runs Python searches all of a notebook's for them."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and 100_000, 1, 1)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

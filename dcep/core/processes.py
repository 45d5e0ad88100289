"""Shares out work in Python, which threads would not speed up."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

from dcep.core.garbage import collect_rarely
from dcep.errors import InputError

S = TypeVar("S")
T = TypeVar("T")


def in_processes(work: Callable[[S], T], shares: Sequence[S]) -> list[T]:
    """The first share in this process, and each other in its own."""
    if len(shares) < 2:
        return list(map(work, shares))
    with ProcessPoolExecutor(len(shares) - 1, multiprocessing.get_context("spawn"), _begin) as others:
        rest = others.map(work, shares[1:])
        try:
            return [work(shares[0]), *rest]
        except BrokenExecutor:
            raise InputError("a process was killed, perhaps for want of memory; use fewer --cores") from None


def _begin() -> None:
    os.environ["POLARS_MAX_THREADS"] = "1"  # before the work imports it: each has one core
    collect_rarely()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever for one that was killed."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)

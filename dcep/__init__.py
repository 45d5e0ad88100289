"""Distributed complex event processing over mobile networks, simulated."""

import os

import lazy_loader

from dcep.core.caches import provide_cache_folder

__version__ = "0.1.0"

provide_cache_folder()
# Arrow would reserve a gigabyte at once, which counts against `ulimit -d` and the like.
os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
# Each of OpenBLAS's threads would spin for 2**26 cycles when NumPy is imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")

# The public names are in __init__.pyi, and load on first use: polars alone takes longer than `dcep --help`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

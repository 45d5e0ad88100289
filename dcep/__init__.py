"""Distributed complex event processing over mobile networks, simulated."""

import lazy_loader

from dcep.core.caches import provide_cache_folder

__version__ = "0.1.0"

provide_cache_folder()

# The public names are in __init__.pyi, and load on first use: polars alone takes longer than `dcep --help`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

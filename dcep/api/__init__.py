"""The Python API: runs and sweeps, over the same code, cache and digests as the commands."""

from dcep.api.parts import conform
from dcep.api.runs import Result, run
from dcep.api.sweeps import Sweep, sweep

__all__ = ["Result", "Sweep", "conform", "run", "sweep"]

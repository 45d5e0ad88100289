"""The Python API: runs and sweeps, over the same code, cache and digests as the commands."""

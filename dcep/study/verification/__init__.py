"""`dcep verify`: holds an archive to its digests, to its own log, and to new simulations."""

"""Moves a running query's operators.

On the sink, the `adapter` decides, from its `roster` of hosts and their `failures`. On each host, the
`watcher` reports, and the `mover` hands operators over, with `shipping` for their state.
"""

"""What the sources read.

A new one is a `class X(Workload, kind="x")` in any module here, and a file in config/workload.
`rounds` follows the shape of a query, and so is in `dcep.sim.rounds`.
"""

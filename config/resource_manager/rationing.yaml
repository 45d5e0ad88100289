# Energy is scarce while a node has used more than is due, if its battery is to last mission_s.
kind: rationing
memory_above: 0.9
mission_s: 3600  # from the start of the run
advance: 0.05  # the share of its battery that it may be ahead

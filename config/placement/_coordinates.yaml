# What the policies share whose nodes learn coordinates.
probes: 24  # by each node, for the first plan
later_probes: 6  # and for each further one
probe_s: 0.25  # between a node's probes
candidates: 3  # of the nodes nearest to an operator's point

# Neighbours exchange cost tables until nothing changes.
kind: bellman_ford
gather_s: 0.1  # the mean wait before a node passes on what has changed
settle_s: 2.5  # for which the sink's own cost must stand

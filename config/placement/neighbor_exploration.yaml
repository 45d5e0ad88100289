# Operators move hop by hop to neighbours that are cheaper.
kind: neighbor_exploration
threshold: 0.01  # the share of its cost that a hop must save
probe_s: 0.25  # the wait for neighbours to answer

# Operators move hop by hop to neighbours that are cheaper.
kind: neighbor_exploration

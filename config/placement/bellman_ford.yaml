# Neighbours exchange cost tables until nothing changes.
kind: bellman_ford

# Leaves on their sources, and every other operator on each of the sink's neighbours.
kind: one_hop_neighbors

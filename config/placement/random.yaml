# Leaves on their sources, and every other operator on any node in the sink's reach.
kind: random

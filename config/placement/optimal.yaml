# An oracle: the cheapest placement on the true topology, for the true rates.
kind: optimal

# An oracle: lossless links, and shortest paths on the true topology.
kind: ideal

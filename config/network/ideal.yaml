# An oracle: lossless links, and shortest paths on the true topology.
kind: ideal
hop_delay_s: 0.001

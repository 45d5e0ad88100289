# Replays the readings of a sensor file; see docs/traces.md.
kind: trace
trace: null  # its path

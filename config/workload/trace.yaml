# Replays the readings of a sensor file; see docs/traces.md.
defaults:
  - /scenario/_reading@_here_
  - _readings
  - _self_
kind: trace
trace: null  # its path

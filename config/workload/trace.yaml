# Replays the readings of a sensor file; see docs/traces.md.
defaults:
  - /scenario/_reading@_here_
  - _readings
  - _self_
kind: trace
trace: null  # its path
streams: null  # sensors' labels by stream, as {A:1,B:3}; null matches them by name, or else in order
value: null  # the column that queries call `value`; the others keep their names
start_s: null  # where in the file the readings begin; null is its start
end_s: null  # null plays it all
speed_factor: 1

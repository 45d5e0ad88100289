# @package _global_
# High mobility, high density: 23 rescue workers in a ruin, by random waypoint.
defaults:
  - _partitioned@scenario
  - override /network: epidemic

scenario:
  kind: random_waypoint
  nodes: 30  # with the sink and the sources
  speed: 2
  width_m: 300
  sink_at: [36, 30]
  sources_at: {A: [48, 36], B: [114, 16], C: [132, 44], D: [240, 46], E: [252, 16], F: [186, 18]}

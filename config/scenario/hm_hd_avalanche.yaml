# @package _global_
# High mobility, high density: 8 rescue workers on an avalanche, by random waypoint.
defaults:
  - _partitioned@scenario
  - override /network: epidemic

scenario:
  kind: random_waypoint
  nodes: 15  # with the sink and the sources
  speed: 2
  width_m: 1500
  height_m: 800
  range_m: 250
  sink_at: [180, 400]
  sources_at: {A: [330, 480], B: [570, 210], C: [660, 590], D: [1200, 610], E: [1260, 210], F: [930, 240]}

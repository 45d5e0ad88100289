# @package _global_
# High mobility, low density: four partitions 100 m apart in a ruin, and ferries on foot.
defaults:
  - _partitioned@scenario
  - override /network: epidemic

scenario:
  kind: ferries
  nodes: 11  # the sink, six sources, and the ferries
  speed: 2
  width_m: 300
  stops: [[0, 30], [100, 30], [200, 30], [300, 30]]  # a source is in the partition of its nearest stop
  sink_at: [0, 25]
  sources_at: {A: [0, 35], B: [100, 35], C: [200, 25], D: [200, 35], E: [300, 25], F: [300, 35]}

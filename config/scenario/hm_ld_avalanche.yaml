# @package _global_
# High mobility, low density: four partitions 500 m apart in an avalanche, and ferries on snow scooters.
defaults:
  - _partitioned@scenario
  - override /network: epidemic

scenario:
  kind: ferries
  nodes: 11  # the sink, six sources, and the ferries
  speed: 10
  width_m: 1500
  height_m: 800
  range_m: 250
  stops: [[0, 400], [500, 400], [1000, 400], [1500, 400]]  # a source is in the partition of its nearest stop
  sink_at: [0, 350]
  sources_at: {A: [0, 450], B: [500, 450], C: [1000, 350], D: [1000, 450], E: [1500, 350], F: [1500, 450]}

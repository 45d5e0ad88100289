# @package _global_
# Low mobility, low density: the ruin of hm_hd_ruins with 8 slow workers.
defaults:
  - _partitioned@scenario
  - override /network: epidemic

scenario:
  kind: random_waypoint
  nodes: 15  # with the sink and the sources
  speed: 0.25
  width_m: 300
  sink_at: [36, 30]
  sources_at: {A: [48, 36], B: [114, 16], C: [132, 44], D: [240, 46], E: [252, 16], F: [186, 18]}

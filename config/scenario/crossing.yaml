# @package _global_
# A day at the crossing of North Circular Road and Prussia Street, Dublin, as counted in STEAM's thesis.
defaults:
  - override /network: radio
  - override /proximity: light_both

scenario:
  kind: crossing
  vehicles: [[6652, 3320, 3728], [3038, 1383, 2802, 1135]]  # a day, by approach and lane
  range_m: 200
  warmup_s: 0
  subscription_s: 30
  drain_s: 1

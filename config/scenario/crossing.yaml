# @package _global_
# A day at the crossing of North Circular Road and Prussia Street, Dublin, as counted in STEAM's thesis.
defaults:
  - override /network: radio
  - override /proximity: light_both

scenario:
  kind: crossing
  vehicles: [[6652, 3320, 3728], [3038, 1383, 2802, 1135]]  # a day, by approach and lane
  cycle_s: 120
  split: 0.45  # of a cycle, for the first approach
  speed: 11.176  # 25 mph
  approach_m: 220  # that a vehicle is there for, before and after the light
  range_m: 200
  warmup_s: 0
  subscription_s: 30
  drain_s: 1

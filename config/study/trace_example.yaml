# The placements on the movement of real tools; traces/README.md says how the files were made.
title: Three placements on traces from setdest and SUMO
overrides:
  - scenario=trace
  - scenario.range_m=250
  - placement=centralized,topology_tree,heuristic
  - query=ls_lc,hs_lc,mixed_hc
  - workload.rounds=5  # the traces end before 30 are over
  - seed=range(1,11)
reference: heuristic

sweeps:
  setdest:
    title: Random waypoint from setdest, with the sink and sources drawn by the seed
    overrides: [scenario.trace=traces/setdest_30.ns2, scenario.pick=random]
  sumo:
    title: Vehicles and walkers from SUMO, with the sink and sources on named ones
    overrides:
      - scenario.trace=traces/sumo_grid.xml.gz
      - scenario.sink=walker0
      - scenario.sources=[walker1,walker2,walker3,ring0,west0,east0]

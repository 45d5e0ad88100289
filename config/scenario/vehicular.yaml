# @package _global_
# 250 cars at a time on SUMO's streets, with roadside units, an edge server and a cloud; see docs/traces.md#the-vehicular-scenario.
defaults:
  - trace@scenario
  - override /network: aodv
  - override /phy: 80211p
  - override /workload: telemetry
  - override /query: jams

scenario:
  trace: traces/vehicular.xml.gz  # for 200 cars at a time, give nodes_at_once=200
  range_m: 250
  classes:
    vehicle: {nodes: "car*"}
    roadside_unit:  # at every other crossing
      at: [[150, 150], [750, 150], [450, 450], [1050, 450], [150, 750], [750, 750], [450, 1050], [1050, 1050]]
    edge_server: {count: 1}
    cloud: {count: 1}
  sink: cloud
  sources: {V: vehicle}
  drain_s: 30

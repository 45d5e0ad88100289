# docs/studies/vehicular_edge.md gives the reasons for the assumptions, and explains the verdicts.
title: Processing vehicles' events in the cloud, on roadside units and on the vehicles
pins:  # the assumptions
  - network=aodv
  - phy=80211p
  - scenario.sink=edge  # the town's traffic centre
  - scenario.nodes_at_once=100
  - scenario.drain_s=10
  - workload.duration_s=120
  - workload.period_s=1
  - buffer_s=0  # a warning does not wait
  - middleware.producer_patience_s=3
  - processing.event_s=0.001  # on a vehicle or a roadside unit
overrides:
  - scenario.classes.edge_server.speed=4
  - scenario.classes.cloud.speed=10
  - backhaul.attach_hops=1
  - backhaul.cellular.delay_s=0.04
  - backhaul.wired.delay_s=0.002
  - backhaul.wired.cloud_delay_s=0.02
  - scenario=vehicular
  - placement=cloud,roadside,vehicles
  - seed=range(1,11)
overhead: cellular_bytes
reference: cloud

sweeps:
  density:
    title: Density
    overrides:
      - query=jams,braking_chains
      - scenario.nodes_at_once=50,100,200
      - exclude={query:braking_chains,scenario.nodes_at_once:50}  # under one match a run
    figures:
      density:
        caption: By the number of equipped cars, each with one reading a second.
        <<: &arranged
          y: [delivery_ratio, delay_mean_s, delay_p50_s, cellular_bytes]  # most cells have too few events for a tail
          col: query
        x: scenario.nodes_at_once
      delays:
        caption: Of every event that was delivered.
        kind: cdf
        col: query
        over: scenario.nodes_at_once
  rate:
    title: Event rate
    overrides: ["query=jams,braking_chains", "workload.period_s=1,0.1"]
    figures:
      rate:
        caption: With ten readings a second from each of 100 cars, and with one.
        <<: *arranged
        x: workload.period_s
  access:
    title: The way into the backhaul
    overrides:
      - query=jams
      - backhaul.prefer=cellular,radio
      - backhaul.attach_hops=1,3
      - exclude={backhaul.prefer:cellular,backhaul.attach_hops:3}
      - exclude={backhaul.prefer:cellular,placement:[roadside,vehicles]}
    figures:
      access:
        caption: Jams among 100 cars that keep to cellular, or prefer a roadside unit within so many radio hops.
        <<: *arranged
        x: backhaul.attach_hops
        col: backhaul.prefer
  order:
    title: Waiting for order
    overrides: ["query=jams,slow_vehicles", scenario.nodes_at_once=50, "buffer_s=0,inf"]
    figures:
      order:
        caption: 50 cars, whose events are taken as they come, or put in order by watermarks with a patience of 3 s.
        <<: *arranged
        log: [delay_mean_s, delay_p50_s, cellular_bytes]
        x: buffer_s
        col: query

# What is commonly expected of the edge. No paper gives values, so each claims a direction.
claims:
  - claim: Roadside units have a shorter mean delay than the cloud
    <<: &roadside
      sweep: density
      metric: delay_mean_s
      statistic: ratio
      direction: below
      of: {placement: roadside}
      against: {placement: cloud}
      over: [scenario.nodes_at_once]
  - {claim: Roadside units have a shorter tail delay than the cloud, <<: *roadside, metric: delay_p95_s}
  - {claim: Roadside units take fewer cellular bytes than the cloud, <<: *roadside, metric: cellular_bytes}
  - claim: Vehicles take fewer cellular bytes than the cloud
    <<: &vehicles
      <<: *roadside
      sweep: rate
      metric: cellular_bytes
      of: {placement: vehicles}
      over: []
  - claim: At ten readings a second, vehicles deliver more than the cloud
    <<: *vehicles
    metric: delivery_ratio
    statistic: difference
    direction: above
    where: {workload.period_s: 0.1}
    over: [query]
  - claim: Where no filter helps, vehicles take fewer cellular bytes than the cloud
    <<: *vehicles
    sweep: order
    where: {query: slow_vehicles, buffer_s: 0}
  - claim: Roadside units as a way to the cloud save cellular bytes
    <<: *vehicles
    sweep: access
    where: {placement: cloud, backhaul.attach_hops: 1}
    of: {backhaul.prefer: radio}
    against: {backhaul.prefer: cellular}
  - claim: Three hops to a roadside unit shorten its tail delay
    <<: *vehicles
    sweep: access
    metric: delay_p95_s
    where: {placement: roadside, backhaul.prefer: radio}
    of: {backhaul.attach_hops: 3}
    against: {backhaul.attach_hops: 1}
  - claim: With events in order, roadside units have a shorter mean delay than the cloud
    <<: *roadside
    sweep: order
    where: {query: jams, buffer_s: .inf}
    over: []

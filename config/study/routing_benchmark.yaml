# docs/studies/routing_benchmark.md says which rankings hold. benchmarks/routing.py ranks all policies.
title: The placement benchmark's advice under OLSR and AODV
overrides:  # as in benchmarks/routing.py, for its query ls_hc
  - network=olsr,aodv
  - query=ls_hc
  - seed=range(1,11)
  - middleware.marker_interval_s=10
  - linger_s=10
  - log.level=metrics
pins: [placement.broadcast=false]  # on AODV, broadcasts put more on the air
overhead: overhead_bytes
reference: producer_consumer

sweeps:
  fast:
    title: Fast and mostly connected
    overrides:
      - placement=producer_consumer,heuristic
      - scenario.speed=1
      - scenario.drain_s=60
      - workload.period_s=5
      - workload.rounds=30
    figures:
      fast: &costs
        caption: Small events, at up to 1 m/s.
        y: [overhead_bytes, air_bytes, delay_mean_s]
        x: network
  streams:
    title: Slow and connected, with heavy streams
    overrides:
      - placement=producer_consumer,neighbor_exploration
      - adaptation=threshold
      - scenario.drain_s=60
      - workload.rounds=300
      - workload.payload_bytes=1000
    figures:
      streams: {<<: *costs, caption: "1 kB a reading, with adaptation."}
  still:
    title: The same streams on a network that stands still
    overrides:
      - placement=producer_consumer,bellman_ford
      - scenario.speed=0
      - workload.rounds=300
      - workload.payload_bytes=1000
    figures:
      still: {<<: *costs, caption: "1 kB a reading, at rest."}

# Each piece of advice is judged under either protocol. Searches are beacons, so only air_bytes has them.
claims:
  - &saves
    claim: heuristic cuts overhead when fast
    sweep: fast
    metric: overhead_bytes
    statistic: ratio
    of: {placement: heuristic}
    against: {placement: producer_consumer}
    direction: below
  - &explores
    <<: *saves
    claim: neighbor_exploration cuts the overhead of heavy streams
    sweep: streams
    of: {placement: neighbor_exploration}
  - {<<: *explores, claim: neighbor_exploration cuts their bytes on the air, metric: air_bytes}
  - &at_rest {<<: *saves, claim: bellman_ford cuts overhead at rest, sweep: still, of: {placement: bellman_ford}}
  - {<<: *at_rest, claim: bellman_ford cuts bytes on the air at rest, metric: air_bytes}

  - &routing
    claim: AODV cuts delay when fast
    sweep: fast
    metric: delay_mean_s
    statistic: ratio
    where: {placement: producer_consumer}
    of: {network: aodv}
    against: {network: olsr}
    direction: below
  - {<<: *routing, claim: AODV puts more bytes on the air when fast, metric: air_bytes, direction: above}

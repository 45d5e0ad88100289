# docs/studies/policy_benchmark.md gives the assumptions, and says which policy to choose.
title: The placement benchmark
paper: >-
  After Starks, Goebel, Kristiansen and Plagemann, "Mobile distributed complex event processing: ubi sumus?
  Quo vadimus?", sections 1.4 and 1.6
overrides:
  - placement=centralized,topology_tree,heuristic,remote_areas,one_hop_neighbors,producer_consumer,random,optimal,bellman_ford,relaxation,mopa,neighbor_exploration,fermat
  - adaptation=none,threshold
  - seed=range(1,11)
  - middleware.marker_interval_s=10
  - linger_s=10
  - log.level=metrics
overhead: overhead_bytes
reference: producer_consumer  # it needs no route, and so places operators in every class

benchmark:
  sweeps: [lm_hd, fast, hm_hd, hm_ld, streams, still]
  measures: [static_gap, clairvoyant_gap, migrations]

sweeps:
  lm_hd:
    title: Slow and connected (lm_hd_rwp)
    overrides:
      - scenario=lm_hd_rwp
      - scenario.nodes=30,40
      - scenario.drain_s=60
      - query=ls_hc,mixed_hc,hs_hc  # each for 300 s
      - workload.period_s=5,5,1
      - workload.rounds=30,30,5
      - zip=[query,workload.period_s,workload.rounds]
  fast:
    title: Fast and mostly connected (lm_hd_rwp at 1 m/s)
    overrides:
      - scenario=lm_hd_rwp
      - scenario.speed=1
      - scenario.drain_s=60
      - query=ls_hc,mixed_hc,hs_hc
      - workload.period_s=5,5,1
      - workload.rounds=30,30,5
      - zip=[query,workload.period_s,workload.rounds]
  hm_hd:
    title: Fast and partitioned (hm_hd_avalanche)
    overrides:
      - scenario=hm_hd_avalanche
      - scenario.nodes=15,20
      - query=ls_hc,mixed_hc,hs_hc
      - workload.period_s=30,30,1
      - workload.rounds=5
      - zip=[query,workload.period_s]
  hm_ld:
    title: Ferries between partitions (hm_ld_ruins)
    overrides:
      - scenario=hm_ld_ruins
      - scenario.nodes=9,11
      - query=ls_hc,mixed_hc,hs_hc
      - workload.period_s=30,30,1
      - workload.rounds=5
      - zip=[query,workload.period_s]
  streams:
    title: Slow and connected, with heavy streams (1 kB a reading for 10 minutes)
    overrides:
      # The replicas of one_hop_neighbors saturate this network.
      - &single placement=centralized,topology_tree,heuristic,remote_areas,producer_consumer,random,optimal,bellman_ford,relaxation,mopa,neighbor_exploration,fermat
      - scenario.drain_s=60
      - query=ls_hc
      - workload.rounds=300
      - workload.payload_bytes=1000
  still:
    title: The same streams on a network that stands still
    overrides:
      - *single
      - adaptation=none
      - scenario.speed=0
      - query=ls_hc
      - workload.rounds=300
      - workload.payload_bytes=1000

  triggers:
    title: Triggers, for one free operator and heavy streams
    overrides:
      - placement=topology_tree,relaxation,neighbor_exploration
      - adaptation=none,periodic,threshold,thesis
      - scenario.drain_s=60
      - query=ls_lc_far
      - workload.rounds=300
      - workload.payload_bytes=1000
    figures:
      triggers:
        caption: Each trigger, for `D | E`.
        measures: {usage_bytes: Usage (byte hops), overhead_bytes: Overhead (bytes), delay_mean_s: Mean delay (s), migrations: Migrations}
        x: adaptation
        columns: {query: [ls_lc_far]}
  strategies:
    title: Migration strategies, for an operator with state
    overrides:
      - placement=neighbor_exploration
      - adaptation=periodic
      - adaptation.period_s=30
      - migration=drop,freeze,side_by_side,rebuild
      - migration.state_bytes=0,100000
      - query.text=D & E within 30s
      - workload=periodic
      - workload.period_s_by_stream={D:1,E:3}
      - workload.payload_bytes=1000
    figures:
      strategies:
        caption: Each strategy, with and without a state of 100 kB beside the events.
        measures:
          delivery_ratio: Delivery ratio
          migration_bytes: Migration (bytes)
          migration_downtime_s: Downtime (s)
          migration_lost_events: Events lost
          migration_doubled_events: Events doubled
        x: migration
        columns: {migration.state_bytes: [0, 100000]}
  flooding:
    title: Bounded flooding
    overrides:
      - placement=fermat
      - placement.bounded=true,false
      - adaptation=none
      - scenario.drain_s=60
      - query=ls_lc_far,mixed_hc,ls_hc
      - workload.rounds=5
    figures:
      flooding:
        caption: The search of fermat, bounded and not.
        measures: {placement_messages: Protocol (messages), static_gap: Gap to static}
        x: placement.bounded
        columns: {query: [ls_lc_far, mixed_hc, ls_hc]}

# The survey quotes these from other networks: Pietzuch et al. for adaptation, and Chatzimilioudis et al. for flooding.
claims:
  - claim: Adaptation cuts network usage
    <<: &adapting
      section: 1.4.4
      sweep: triggers
      statistic: reduction
      where: {placement: relaxation}
      of: {adaptation: periodic}
      against: {adaptation: none}
      direction: above
    metric: usage_bytes
    published: 75

  - claim: Adaptation cuts delay
    <<: *adapting
    metric: delay_mean_s
    published: 10.5
    accepted: [0, 20.5]  # ten points would reach down to no effect, so the interval must also be above 0

  - claim: Bounded flooding cuts placement traffic
    section: 1.4.3.2
    sweep: flooding
    metric: placement_messages
    statistic: reduction
    of: {placement.bounded: true}
    against: {placement.bounded: false}
    direction: above
    accepted: [50, 100]
    queries: [ls_lc_far, mixed_hc, ls_hc]

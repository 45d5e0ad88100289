# docs/studies/policy_benchmark.md gives the assumptions, and says which policy to choose.
title: The placement benchmark
paper: >-
  After Starks, Goebel, Kristiansen and Plagemann, "Mobile distributed complex event processing: ubi sumus?
  Quo vadimus?", sections 1.4 and 1.6
overrides:
  - seed=range(1,11)
  - transport=adaptive
  - buffer_s=inf
  - middleware.marker_interval_s=10  # untuned
  - linger_s=10
  - log.level=metrics
overhead: overhead_bytes
reference: producer_consumer  # it needs no route, and so places operators in every class

# The classes and workloads were fixed before push-pull, multi_sink and mobility_aware existed.
benchmark:
  sweeps: [static, slow, fast, moving, aodv, hm_hd, hm_ld, trace]
  workloads:
    ls_hc: [query=ls_hc, workload.period_s=5, workload.rounds=30]  # these three last 300 s, the others 240
    mixed_hc: [query=mixed_hc, workload.period_s=5, workload.rounds=30]
    hs_hc: [query=hs_hc, workload.period_s=1, workload.rounds=5]
    heavy: [query=ls_hc, workload.period_s=2, workload.rounds=60, workload.payload_bytes=1000]
    generated: [query=generated, query.complexity=3, workload=poisson, workload.duration_s=240, workload.period_s=2]
    skewed:
      - &three query.text=D as d -> C as c -> E as e where d.id == c.id and e.id == c.id within 10s select last
      - workload=poisson
      - workload.duration_s=240
      - &rare workload.period_s_by_stream={C:20,D:1,E:1}
      - &ids workload.attributes={id:{among:[1,2,3,4,5]}}
    misdeclared: [*three, workload=poisson, workload.duration_s=240, *rare, *ids, "objective.declared_hz={C:1,D:0.05,E:0.05}"]
    producers:
      - query.text=F as f -> B as b where f.id == b.id within 5s select each reuse
      - scenario.sources={B:2,F:[3,4,5,6]}
      - workload=poisson
      - workload.duration_s=240
      - workload.period_s_by_stream={B:20,F:2}
      - *ids
      - middleware.producer_patience_s=inf  # none leaves

  contestants:
    producer_consumer: {}
    centralized: {}
    topology_tree: {}
    heuristic: {tries: [[adaptation=thesis]]}
    remote_areas: {tries: [[placement.retries=false]]}
    one_hop_neighbors: {classes: [fast, hm_hd]}  # its replicas cost several times the others' bytes, and CPU
    random: {}
    bellman_ford: {tries: [[placement.gather_s=0.5]]}
    relaxation: {tries: [[placement.probes=8]]}
    mopa: {tries: [[placement.probes=8]]}
    neighbor_exploration: {tries: [[placement.threshold=0.1]]}
    fermat: {}
    planned_migration: {tries: [[adaptation=none], [adaptation=periodic, adaptation.period_s=120]]}
    multi_sink: {tries: [[placement.survey=ends]]}
    producer_consumer_pull: &pull {family: push_pull, placement: producer_consumer, overrides: [communication=push_pull]}
    centralized_pull: {<<: *pull, placement: centralized}
    topology_tree_pull: {<<: *pull, placement: topology_tree}
    neighbor_exploration_pull: {<<: *pull, placement: neighbor_exploration, tries: [[placement.threshold=0.1]]}
    multi_sink_pull: {<<: *pull, placement: multi_sink, tries: [[placement.survey=ends]]}
    mobility_aware: {family: ours}
    optimal: {family: oracle}
    integer_program: {family: oracle, classes: [static, slow]}  # without constraints, it solves what optimal does

  tuning:  # six candidates each; `dcep tune policy_benchmark` writes config/tuning/policy_benchmark.yaml
    first_seed: 201
    seeds: 2
    workloads: [ls_hc, hs_hc, heavy, generated, misdeclared, producers]  # the other two resemble these
    marker_intervals_s: [13, 16, 20, 30, 50, 100, 200]
    tries:
      - [adaptation=threshold, objective.rates=measured]
      - [adaptation=periodic, adaptation.period_s=120, objective.rates=measured]

  targets:
    - {claim: Ours halves the best push-only baseline's overhead, against: push, metric: overhead_bytes, limit: 0.5}
    - {claim: Ours saves 20 % of the best baseline's overhead, against: any, metric: overhead_bytes, limit: 0.8}
    - {claim: In no class is ours over 10 % dearer, against: any, metric: overhead_bytes, limit: 1.1, each_class: true}
    - &delivers {claim: Ours delivers no less than the best baseline, against: any, metric: delivery_ratio, limit: 0}
    - &waits {claim: Ours has at most 1.5 times its delay, against: any, metric: delay_mean_s, limit: 1.5}
    - &airs {claim: Ours puts no more bytes on the air, against: any, metric: air_bytes, limit: 1}
    - {<<: *delivers, claim: Ours delivers no less than the best push-only baseline, against: push}
    - {<<: *waits, claim: Ours has at most 1.5 times that one's delay, against: push}
    - {<<: *airs, claim: Ours puts no more bytes on the air than that one, against: push}

  ablation:
    sweep: ablation
    without:
      pull: [communication=push]
      anchors: [placement.anchors=false]
      asks: [placement.asks=false]
      eager: [placement.eager=false]
      skips: [placement.skips=false]
      bundles: [placement.bundles=false]
      routes_first: [placement.routes_first=false]
      replans: [placement.replans=false]

sweeps:
  static:
    title: Static
    overrides: [scenario=lm_hd_rwp, scenario.speed=0, scenario.drain_s=300]
  slow:
    title: Slow and connected (0.25 m/s)
    overrides: [scenario=lm_hd_rwp, scenario.drain_s=300]
  fast:
    title: Fast and mostly connected (1 m/s)
    overrides: [scenario=lm_hd_rwp, scenario.speed=1, scenario.drain_s=300]
  moving:
    title: Moving sink and sources (0.5 m/s)
    overrides:
      - scenario=lm_hd_rwp
      - scenario.speed=0.5
      - scenario.drain_s=300
      - scenario.sink=7  # nodes 0 to 6 stand still
      - scenario.sources={A:8,B:9,C:10,D:11,E:12,F:13}
    workloads:
      producers: ["scenario.sources={B:9,F:[10,11,12,13]}"]
  aodv:
    title: Slow, over AODV
    overrides: [scenario=lm_hd_rwp, network=aodv, scenario.drain_s=300]
  hm_hd:
    title: Fast and partitioned (hm_hd_avalanche)
    overrides: [scenario=hm_hd_avalanche]
  hm_ld:
    title: Ferries between partitions (hm_ld_ruins)
    overrides: [scenario=hm_ld_ruins]
  trace:
    title: A recorded trace (setdest_30.ns2)
    overrides: [scenario=trace, scenario.trace=traces/setdest_30.ns2, scenario.pick=random, scenario.drain_s=300]

  ablation:
    title: What each idea buys
    overrides: ["seed=range(1,6)"]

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
        y: [usage_bytes, overhead_bytes, delay_mean_s, migrations]
        x: adaptation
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
        y: [delivery_ratio, migration_bytes, migration_downtime_s, migration_lost_events, migration_doubled_events]
        x: migration
        col: migration.state_bytes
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
        y: [placement_messages, static_gap]
        x: placement.bounded
        col: query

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

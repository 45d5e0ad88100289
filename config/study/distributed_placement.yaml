# docs/studies/distributed_placement.md gives the assumptions and explains the verdicts.
title: Distributed operator placement in a mobile ad hoc network
paper: >-
  Fabrice Bigirimana, "An investigation of placement strategies for distributed complex event processing in
  mobile ad-hoc networks", master's thesis, University of Oslo, 2013, chapter 5
pins:  # the thesis's model
  - transport=fixed_timer
  - workload.rounds=5
  - placement.subscribe=false
  - middleware.placement_patience_s=null
  - middleware.without_route=give_up
overrides:
  - scenario=lm_hd_rwp
  - network=olsr
  - buffer_s=0
  - placement=centralized,topology_tree,heuristic
  - seed=range(1,21)
overhead: subscription_and_event_messages  # the thesis's: per hop, with resends, without acknowledgements
reference: heuristic

sweeps:
  placements:
    title: Placements and queries
    overrides: ["query=ls_lc,hs_lc,ls_lc_far,ls_hc,hs_hc,mixed_hc"]
  speed:
    title: Speed
    overrides: ["query=hs_lc,ls_hc,hs_hc", "scenario.speed=0.25,0.5,0.75"]
    x: scenario.speed
  density:
    title: Density
    overrides: ["query=hs_lc,ls_hc,hs_hc", "scenario.nodes=30,40,50"]
    x: scenario.nodes
  adaptation:  # the thesis designs it, but does not evaluate it
    title: The thesis's adaptation
    overrides:
      - adaptation=none,thesis
      - adaptation.hold_s=0  # it has neither damping nor an answer to failures
      - adaptation.failure_s=null
      - placement=topology_tree,heuristic
      - scenario.speed=0.25,0.75
      - query=ls_lc_far,ls_hc
      - workload.rounds=150  # so that nodes have time to move
    figures:
      adaptation_slow:
        caption: Algorithm 3 at 0.25 m/s, over 150 rounds.
        <<: &adapting
          y: [subscription_and_event_messages, overhead_messages, static_gap, migrations]
          x: adaptation
          col: query
        where: {scenario.speed: 0.25}
      adaptation_fast:
        caption: The same at 0.75 m/s.
        <<: *adapting
        where: {scenario.speed: 0.75}

# The thesis gives neither its resend timer nor the sources' coordinates.
variants:
  resend_fast:
    title: Resend after 0.2 s
    overrides: [middleware.resend_s=0.2]
  resend_slow:
    title: Resend after 30 s
    overrides: [middleware.resend_s=30, scenario.subscription_s=240]
  sources_in_line:
    title: Sources in a line
    overrides: ["scenario.sources_at={A:[24,30],B:[36,30],C:[48,30],D:[84,30],E:[72,30],F:[60,30]}"]
  sources_at_edges:
    title: Sources near the edges
    overrides: ["scenario.sources_at={A:[14,44],B:[34,8],C:[40,52],D:[88,50],E:[90,10],F:[64,8]}"]

claims:
  - claim: The heuristic's overhead is below Topology Tree's
    section: "5.6"
    sweep: placements
    metric: subscription_and_event_messages
    statistic: reduction
    of: {placement: heuristic}
    against: {placement: topology_tree}
    direction: above
    queries: {ls_lc_far: 22, ls_hc: 48, hs_hc: 48, mixed_hc: 43}

  - claim: The heuristic's overhead is below centralized
    section: "5.6"
    sweep: placements
    metric: subscription_and_event_messages
    statistic: reduction
    of: {placement: heuristic}
    against: {placement: centralized}
    direction: above
    queries: {ls_lc_far: 77, ls_hc: 59, hs_hc: 99, mixed_hc: 85}

  - claim: The heuristic sends fewer subscription messages than Topology Tree
    section: 5.5.1
    sweep: placements
    metric: subscription_messages
    statistic: difference
    of: {placement: heuristic}
    against: {placement: topology_tree}
    direction: below
    queries: &all [ls_lc, hs_lc, ls_lc_far, ls_hc, hs_hc, mixed_hc]

  - &no_less
    claim: The heuristic detects no less than Topology Tree
    section: "5.6"
    sweep: placements
    metric: delivery_ratio
    statistic: difference
    of: {placement: heuristic}
    against: {placement: topology_tree}
    direction: not_below
    queries: [hs_lc, ls_lc_far, hs_hc, mixed_hc]
  - <<: *no_less
    queries: &by_a_alone [ls_lc, ls_hc]
    untestable: &a_alone A alone satisfies the query, over one fixed link to the sink

  - &no_less_than_centralized
    <<: *no_less
    claim: The heuristic detects no less than centralized
    against: {placement: centralized}
  - {<<: *no_less_than_centralized, queries: *by_a_alone, untestable: *a_alone}

  - claim: Centralized detects almost nothing
    section: Tables 5.2-5.7; 5.5.1, 5.5.2
    sweep: placements
    metric: delivery_ratio
    statistic: mean
    of: {placement: centralized}
    published: table
    queries: &selective [hs_lc, hs_hc]

  - claim: Overhead rises with speed
    <<: &faster
      section: 5.5.3
      sweep: speed
      statistic: difference
      where: {placement: heuristic}
      of: {scenario.speed: 0.75}
      against: {scenario.speed: 0.25}
    metric: subscription_and_event_messages
    direction: above
    queries: [hs_lc, ls_hc, hs_hc]

  - claim: Detection falls with speed
    <<: *faster
    metric: delivery_ratio
    direction: below
    queries: [hs_lc, hs_hc]

  - claim: Detection holds with speed
    <<: *faster
    metric: delivery_ratio
    queries: {ls_hc: 0}
    untestable: *a_alone

  - claim: Delay holds with speed
    <<: *faster
    metric: delay_mean_s
    statistic: ratio
    queries: {ls_hc: 1}
    untestable: *a_alone

  - claim: Delay rises with speed by more than for hs_lc
    <<: *faster
    metric: delay_mean_s
    minus: {query: hs_lc}
    direction: above
    queries: [hs_hc]

  - claim: Overhead rises with density
    <<: &denser
      section: 5.5.3, 5.6
      sweep: density
      statistic: difference
      where: {placement: heuristic}
      of: {scenario.nodes: 50}
      against: {scenario.nodes: 30}
    metric: subscription_and_event_messages
    direction: above
    queries: [ls_hc, hs_hc]

  - claim: Overhead falls with density
    <<: *denser
    metric: subscription_and_event_messages
    direction: below
    queries: [hs_lc]

  - claim: Detection rises with density, over the three queries
    <<: *denser
    over: [query]
    metric: delivery_ratio
    direction: above

  - &cells
    claim: Overhead is as in the tables
    section: Tables 5.2-5.7
    sweep: placements
    metric: subscription_and_event_messages
    statistic: mean
    published: table
    queries: *all
  - {<<: *cells, claim: Delay is as in the tables, metric: delay_mean_s}
  - &detection {<<: *cells, claim: Detection is as in the tables, metric: delivery_ratio, queries: [ls_lc_far, mixed_hc]}
  - {<<: *detection, claim: Topology Tree's detection is as in the tables, of: {placement: topology_tree}, queries: *selective}
  - {<<: *detection, claim: The heuristic's detection is as in the tables, of: {placement: heuristic}, queries: *selective}
  - {<<: *detection, queries: *by_a_alone, untestable: *a_alone}

# Tables 5.2 to 5.7, with delays in seconds.
published:
  sweep: placements
  columns: [placement, query, subscription_messages, event_messages, delivery_ratio, delay_mean_s, retransmissions]
  rows:
    - [centralized, ls_lc, 0, 88, 1, 0.173, 86]
    - [centralized, hs_lc, 0, 3318, 0.1, 296.933, 503]
    - [centralized, ls_hc, 0, 2678, 1, 0.352, 795]
    - [centralized, hs_hc, 0, 75929, 0, null, 36632]
    - [centralized, ls_lc_far, 0, 1244, 1, 109.765, 411]
    - [centralized, mixed_hc, 0, 3130, 0.7, 111.650, 1131]
    - [topology_tree, ls_lc, 43, 56, 1, 0.283, 13]
    - [topology_tree, hs_lc, 55, 204, 0.8, 341.349, 90]
    - [topology_tree, ls_hc, 754, 1360, 1, 0.555, 1116]
    - [topology_tree, hs_hc, 734, 1000, 0.48, 853.597, 759]
    - [topology_tree, ls_lc_far, 130, 233, 1, 87.489, 133]
    - [topology_tree, mixed_hc, 777, 36, 0.3, 89.287, 276]
    - [heuristic, ls_lc, 12, 54, 1, 0.195, 9]
    - [heuristic, hs_lc, 27, 178, 0.8, 172.244, 89]
    - [heuristic, ls_hc, 257, 839, 1, 0.524, 547]
    - [heuristic, hs_hc, 283, 622, 0.6, 393.894, 269]
    - [heuristic, ls_lc_far, 88, 192, 1, 101.307, 133]
    - [heuristic, mixed_hc, 383, 77, 0.8, 89.608, 142]

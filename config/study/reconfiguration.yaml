# docs/studies/reconfiguration.md gives the assumptions and explains the verdicts.
title: A reconfigurable CEP middleware for diverse mobility scenarios
paper: >-
  Kamisiński, Goebel and Plagemann, "A reconfigurable distributed CEP middleware for diverse mobility
  scenarios", section III
pins:  # the paper's model
  - transport=fixed_timer
  - workload.rounds=5
  - placement.subscribe=false
  - placement.retries=false
  - placement.without_ferries=fail
  - middleware.placement_patience_s=null
  - middleware.without_route=give_up
  # and its advice for each class, as in placement=automatic_paper
  - placement.classes.lm_hd.placement={kind:topology_tree}
  - placement.classes.lm_ld.placement.ferries=null
  - placement.classes.hm_ld.placement.ferries=null
  - placement.classes.hm_hd.placement={kind:one_hop_neighbors}
  - placement.classes.hm_hd.carry=true
  - placement.patience_s=0
  - placement.report_s=30
  - placement.crowd=6
  - placement.routes_first=false
  - placement.idle_greetings=true
overhead: middleware_bytes  # the paper's OV: without the beacons of OLSR and of epidemic routing

sweeps:
  paper:
    title: The paper's 1,440 runs
    overrides:
      - scenario=lm_hd_chain,lm_hd_rwp,hm_ld_ruins,hm_ld_avalanche,hm_hd_ruins,hm_hd_avalanche
      - placement=centralized,topology_tree,remote_areas,one_hop_neighbors
      - query=ls_lc,ls_hc,hs_lc,hs_hc  # CS1 to CS4
      - buffer_s=0,10,inf
      - seed=range(1,6)
      - dispatcher=every_copy
      - middleware.placement_patience_s=60
      - scenario.drain_s=2800
      - linger_s=10
    figures:
      figure_2:
        caption: >-
          The paper's figure 2: an endless buffer, and one scenario of each class. The queries are CS1 to CS4.
        <<: &arranged
          y: [true_positives, duplicates, delay_mean_s, middleware_bytes]
          labels: &names {true_positives: True positives (NTP), duplicates: Duplicates (ND), delay_mean_s: Delay D (s), middleware_bytes: Overhead OV (bytes)}
          log: [delay_mean_s, middleware_bytes]
          x: query
        col: scenario
        where: {buffer_s: .inf, scenario: [lm_hd_chain, hm_ld_ruins, hm_hd_avalanche]}
      other_scenarios:
        caption: The same for the other scenario of each class.
        <<: *arranged
        col: scenario
        where: {buffer_s: .inf, scenario: [lm_hd_rwp, hm_ld_avalanche, hm_hd_ruins]}
      buffers_hm_ld:
        caption: The tuple buffer, in hm_ld_ruins.
        <<: *arranged
        where: {scenario: hm_ld_ruins}
        col: buffer_s
      buffers_hm_hd:
        caption: The tuple buffer, in hm_hd_avalanche.
        <<: *arranged
        where: {scenario: hm_hd_avalanche}
        col: buffer_s
      buffers_lm_hd:
        caption: The tuple buffer, in lm_hd_rwp.
        <<: *arranged
        where: {scenario: lm_hd_rwp}
        col: buffer_s

  changing:
    title: A class that changes during the run
    overrides:
      - scenario=changing
      - placement=centralized,topology_tree,remote_areas,one_hop_neighbors,automatic
      - network=olsr,epidemic
      - query=ls_lc_far,hs_lc
      - workload.period_s=20,1
      - zip=[query,workload.period_s]
      - workload.rounds=60  # of 40 s, to fill the four stages
      - buffer_s=inf
      - middleware.marker_interval_s=10
      - seed=range(1,11)
      - linger_s=10
    figures:
      configurations:
        caption: Each fixed configuration, and automatic reconfiguration, which on olsr only moves operators.
        y: [delivery_ratio, duplicates, delay_mean_s, middleware_bytes]
        labels: *names
        log: [middleware_bytes]
        x: network
        col: query
      against_automatic:
        caption: Each configuration over automatic reconfiguration on epidemic.
        y: [delay_mean_s, middleware_bytes, energy_j]
        against: {placement: automatic, network: epidemic}
        x: network
        col: query

# The paper has no progress markers, and gives neither its resend timer nor how partitions are known.
variants:
  fewer_markers:
    title: A marker every 10 s (endless buffer only)
    overrides: [buffer_s=inf, middleware.marker_interval_s=10]
  resend_slow:
    title: Resend after 10 s (LM-HD only)
    overrides: ["scenario=lm_hd_chain,lm_hd_rwp", middleware.resend_s=10]
  areas_listed:
    title: Remote Areas is told of the same areas everywhere (its claims only)
    overrides: [placement=remote_areas, "placement.areas=[[B],[C,D],[E,F]]"]
  no_early_end:
    title: Runs go on until nothing is left to do (hm_ld_ruins only)
    overrides: [scenario=hm_ld_ruins, linger_s=null]

claims:
  # The headline: each class's own algorithm is efficient there, and reliable.
  - claim: Topology Tree's OV is below centralized in lm_hd_chain
    <<: &cheaper
      section: III-B
      sweep: paper
      metric: middleware_bytes
      statistic: ratio
      over: [query]
      direction: below
      of: {placement: topology_tree}
      against: {placement: centralized}
    where: {buffer_s: .inf, scenario: lm_hd_chain}
  - {claim: Topology Tree's OV is below centralized in lm_hd_rwp, <<: *cheaper, where: {buffer_s: .inf, scenario: lm_hd_rwp}}
  - &own_remote {claim: Remote Areas' OV is below centralized in hm_ld_ruins, <<: *cheaper, of: {placement: remote_areas}, where: {buffer_s: .inf, scenario: hm_ld_ruins}}
  - {<<: *own_remote, claim: Remote Areas' OV is below centralized in hm_ld_avalanche, where: {buffer_s: .inf, scenario: hm_ld_avalanche}}
  - &own_neighbours {claim: One-Hop Neighbors' OV is below centralized in hm_hd_ruins, <<: *cheaper, of: {placement: one_hop_neighbors}, where: {buffer_s: .inf, scenario: hm_hd_ruins}}
  - {<<: *own_neighbours, claim: One-Hop Neighbors' OV is below centralized in hm_hd_avalanche, where: {buffer_s: .inf, scenario: hm_hd_avalanche}}

  - claim: Topology Tree detects every event in lm_hd_chain
    <<: &detects
      section: III-B
      sweep: paper
      metric: delivery_ratio
      statistic: mean
      where: &buffered {buffer_s: .inf}
      each: [query]  # as A alone satisfies the two that are not selective
      published: 1
    of: {placement: topology_tree, scenario: lm_hd_chain}
  - {claim: Topology Tree detects every event in lm_hd_rwp, <<: *detects, of: {placement: topology_tree, scenario: lm_hd_rwp}}
  - {claim: Remote Areas detects every event in hm_ld_ruins, <<: *detects, of: {placement: remote_areas, scenario: hm_ld_ruins}}
  - {claim: Remote Areas detects every event in hm_ld_avalanche, <<: *detects, of: {placement: remote_areas, scenario: hm_ld_avalanche}}
  - {claim: One-Hop Neighbors works everywhere, <<: *detects, of: {placement: one_hop_neighbors}}

  - {claim: Topology Tree fails in hm_hd_ruins, <<: *detects, published: 0, of: {placement: topology_tree, scenario: hm_hd_ruins}}
  - {claim: Topology Tree fails in hm_hd_avalanche, <<: *detects, published: 0, of: {placement: topology_tree, scenario: hm_hd_avalanche}}

  - claim: Remote Areas' OV is below One-Hop Neighbors' in hm_ld_ruins
    <<: &remote
      <<: *cheaper
      of: {placement: remote_areas}
      against: {placement: one_hop_neighbors}
    where: {buffer_s: .inf, scenario: hm_ld_ruins}
  - {claim: Remote Areas' OV is below One-Hop Neighbors' in hm_ld_avalanche, <<: *remote, where: {buffer_s: .inf, scenario: hm_ld_avalanche}}

  - claim: One-Hop Neighbors' OV is 3 to 20 times Topology Tree's in lm_hd_chain
    <<: &redundant
      section: III-B
      sweep: paper
      metric: middleware_bytes
      statistic: ratio
      direction: above
      accepted: [3, 20]
      of: {placement: one_hop_neighbors}
      against: {placement: topology_tree}
    where: {buffer_s: .inf, scenario: lm_hd_chain}
  - {claim: One-Hop Neighbors' OV is 3 to 20 times Topology Tree's in lm_hd_rwp, <<: *redundant, where: {buffer_s: .inf, scenario: lm_hd_rwp}}
  - claim: Topology Tree's D is 5 to 30 times One-Hop Neighbors' in lm_hd_rwp
    <<: *redundant
    metric: delay_mean_s
    accepted: [5, 30]
    where: {buffer_s: .inf, scenario: lm_hd_rwp}
    of: {placement: topology_tree}
    against: {placement: one_hop_neighbors}

  - claim: One-Hop Neighbors' ND is 5 to 10 times higher for ls_hc than for ls_lc
    <<: &duplicates
      section: III-B
      sweep: paper
      metric: duplicates
      statistic: ratio
      direction: above
      accepted: [5, 10]
      where: {buffer_s: .inf, placement: one_hop_neighbors}
      over: [scenario]
    of: {query: ls_hc}
    against: {query: ls_lc}
  - {claim: One-Hop Neighbors' ND is 5 to 10 times higher for hs_hc than for hs_lc, <<: *duplicates, of: {query: hs_hc}, against: {query: hs_lc}}

  - claim: Without ferries, Remote Areas works only at low complexity, in lm_hd_chain
    <<: &ferryless
      section: III-B
      sweep: paper
      metric: delivery_ratio
      statistic: mean
      where: {buffer_s: .inf, placement: remote_areas}
      queries: {ls_lc: 1, ls_hc: 0, hs_lc: 1, hs_hc: 0}
    of: {scenario: lm_hd_chain}
  - {claim: "Without ferries, Remote Areas works only at low complexity, in lm_hd_rwp", <<: *ferryless, of: {scenario: lm_hd_rwp}}
  - {claim: "Without ferries, Remote Areas works only at low complexity, in hm_hd_ruins", <<: *ferryless, of: {scenario: hm_hd_ruins}}
  - {claim: "Without ferries, Remote Areas works only at low complexity, in hm_hd_avalanche", <<: *ferryless, of: {scenario: hm_hd_avalanche}}

  - claim: Centralized detects nothing for hs_hc in hm_hd_ruins
    <<: &saturated
      <<: *detects
      where: {buffer_s: .inf, placement: centralized, query: hs_hc}
      published: 0
    of: {scenario: hm_hd_ruins}
  - {claim: Centralized detects nothing for hs_hc in hm_hd_avalanche, <<: *saturated, of: {scenario: hm_hd_avalanche}}

  - claim: For ls_hc, One-Hop Neighbors' OV is up to 11 times centralized
    <<: &dearer
      section: III-B
      sweep: paper
      metric: middleware_bytes
      statistic: ratio
      direction: above
      published: 11
      accepted: [1, 11]
      where: {buffer_s: .inf, query: ls_hc}
      of: {placement: one_hop_neighbors}
      against: {placement: centralized}
  - claim: For ls_hc, Remote Areas' OV is up to 11 times centralized in hm_ld_ruins
    <<: *dearer
    where: &ferried {buffer_s: .inf, query: ls_hc, scenario: hm_ld_ruins}
    of: {placement: remote_areas}
  - claim: For ls_hc, centralized D is 1.5 to 2 times One-Hop Neighbors'
    <<: &slower
      <<: *dearer
      metric: delay_mean_s
      published: null
      accepted: [1.5, 2]
      of: {placement: centralized}
      against: {placement: one_hop_neighbors}
  - claim: For ls_hc, centralized D is 1.5 to 2 times Remote Areas' in hm_ld_ruins
    <<: *slower
    where: *ferried
    against: {placement: remote_areas}

  - claim: Without a buffer, NTP drops for selective queries
    section: III-B
    sweep: paper
    metric: true_positives
    statistic: difference
    direction: below
    over: [scenario, placement]
    of: &unbuffered {buffer_s: 0}
    against: *buffered
    queries: [hs_lc, hs_hc]
  - claim: Without a buffer, Remote Areas detects one event in five for hs_hc in hm_ld_ruins
    <<: *detects
    where: *unbuffered
    of: {placement: remote_areas, scenario: hm_ld_ruins, query: hs_hc}
    published: 0.2
  - claim: With a buffer, Remote Areas' D is over 100 times longer in hm_ld_ruins
    section: III-B
    sweep: paper
    metric: delay_mean_s
    statistic: ratio
    direction: above
    published: 100
    accepted: [100, .inf]
    where: {placement: remote_areas, scenario: hm_ld_ruins}
    of: *buffered
    against: *unbuffered
    queries: [ls_lc, ls_hc]
  - claim: Without a buffer, ND is up to 8 times higher in hm_ld_ruins
    section: III-B
    sweep: paper
    metric: duplicates
    statistic: ratio
    direction: above
    published: 8
    accepted: [1, 8]
    where: {scenario: hm_ld_ruins}
    over: [placement]
    of: *unbuffered
    against: *buffered
    queries: [ls_lc, ls_hc]

  - claim: The topology of lm_hd_rwp changes about every 2 s
    <<: *detects
    metric: link_change_interval_s
    each: []
    over: [query]
    of: {scenario: lm_hd_rwp, placement: topology_tree}
    published: 2

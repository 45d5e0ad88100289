# docs/studies/reconfiguration.md has the results. automatic was developed on seeds from 101, and mended once
# after seeds 1 to 10. The rivals are the cheapest of twelve fixed policies on the former.
title: Automatic reconfiguration against the best fixed policies
overrides:
  - query=ls_lc_far,hs_lc,ls_hc
  - workload.period_s=20,1,20
  - zip=[query,workload.period_s]
  - workload.rounds=15  # of 40 s
  - middleware.marker_interval_s=10
  - seed=range(11,21)
  - linger_s=10
  - log.level=metrics
overhead: overhead_bytes
reference: automatic

sweeps:
  changing:
    title: A class that changes during the run
    overrides:
      - scenario=changing
      - workload.rounds=60  # to fill the four stages
      - placement=automatic,neighbor_exploration,fermat,topology_tree,heuristic
      - network=epidemic,olsr,olsr,olsr,olsr
      - &routed zip=[placement,network]
    figures:
      changing: &figure
        caption: Automatic reconfiguration, and the cheapest fixed policies.
        y: [delivery_ratio, overhead_bytes, delay_mean_s]
        log: [overhead_bytes, delay_mean_s]
        x: query
  connected:
    title: Slow and connected
    overrides:
      - scenario=lm_hd_rwp,lm_hd_chain
      - placement=automatic,neighbor_exploration,heuristic
      - network=epidemic,olsr,olsr
      - *routed
    figures: {connected: {<<: *figure, col: scenario}}
  avalanche:
    title: Fast, with routes now and then
    overrides:
      - scenario=hm_hd_avalanche
      - placement=automatic,remote_areas,producer_consumer
      - network=epidemic,olsr,epidemic
      - *routed
    figures: {avalanche: *figure}
  sparse:
    title: Sparse, with no routes
    overrides:
      - scenario=lm_ld,hm_ld_ruins,hm_ld_avalanche
      - placement=automatic,neighbor_exploration,producer_consumer
    figures: {sparse: {<<: *figure, col: scenario}}
  crowded:
    title: Fast and crowded, with no routes
    overrides:
      - scenario=hm_hd_ruins
      - placement=automatic,relaxation,remote_areas
    figures: {crowded: *figure}
  carrying:
    title: What a short delay costs on changing
    overrides:
      - scenario=changing
      - workload.rounds=60
      - query=ls_lc_far
      - seed=range(11,16)
      - placement=automatic,automatic_paper,topology_tree
    figures: {carrying: {<<: *figure, x: placement}}

claims:
  - claim: On changing, automatic sends less than neighbor_exploration
    <<: &cheaper {sweep: changing, metric: overhead_bytes, statistic: ratio, of: {placement: automatic}, direction: below}
    against: {placement: neighbor_exploration}
  - {claim: "On changing, automatic sends less than fermat", <<: *cheaper, against: {placement: fermat}}
  - {claim: "On changing, automatic sends less than topology_tree", <<: *cheaper, against: {placement: topology_tree}}
  - {claim: "On changing, automatic sends less than heuristic", <<: *cheaper, against: {placement: heuristic}}
  - {claim: "On changing and over all queries, automatic sends less than neighbor_exploration", <<: *cheaper, over: [query], against: {placement: neighbor_exploration}}
  - {claim: "On changing and over all queries, automatic sends less than fermat", <<: *cheaper, over: [query], against: {placement: fermat}}
  - {claim: "On changing and over all queries, automatic sends less than topology_tree", <<: *cheaper, over: [query], against: {placement: topology_tree}}
  - {claim: "On changing and over all queries, automatic sends less than heuristic", <<: *cheaper, over: [query], against: {placement: heuristic}}

  - claim: Connected, automatic is within 10 % of neighbor_exploration
    <<: &near {<<: *cheaper, direction: null, published: 1, accepted: [0, 1.1]}
    sweep: connected
    against: {placement: neighbor_exploration}
  - {claim: "Connected, automatic is within 10 % of heuristic", <<: *near, sweep: connected, against: {placement: heuristic}}
  - {claim: "On the avalanche, automatic is within 10 % of remote_areas", <<: *near, sweep: avalanche, against: {placement: remote_areas}}
  - {claim: "On the avalanche, automatic is within 10 % of producer_consumer", <<: *near, sweep: avalanche, against: {placement: producer_consumer}}
  - {claim: "Sparse, automatic is within 10 % of neighbor_exploration", <<: *near, sweep: sparse, against: {placement: neighbor_exploration}}
  - {claim: "Sparse, automatic is within 10 % of producer_consumer", <<: *near, sweep: sparse, against: {placement: producer_consumer}}
  - {claim: "Crowded, automatic is within 10 % of relaxation", <<: *near, sweep: crowded, against: {placement: relaxation}}
  - {claim: "Crowded, automatic is within 10 % of remote_areas", <<: *near, sweep: crowded, against: {placement: remote_areas}}

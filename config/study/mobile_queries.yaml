# docs/studies/mobile_queries.md gives the assumptions and explains the verdicts.
title: Queries that follow their consumers
paper: >-
  After Starks, Goebel, Kristiansen and Plagemann, "Mobile distributed complex event processing: ubi sumus?
  Quo vadimus?", section 1.5
pins:
  - transport=fixed_timer
  - middleware.placement_patience_s=null
  - middleware.without_route=give_up
overrides:
  - mobile_query=reactive
  - scenario=road_grid
  - network=ideal,olsr
  - processing.event_s=0.001
  - seed=range(1,6)
  - log.level=metrics

sweeps:
  switching:
    title: Reactive against proactive, with and without history and reuse
    overrides:
      - mobile_query=reactive,proactive
      - scenario=road_grid,sumo_grid
      - mobile_query.history=none,sources,brokers
      - mobile_query.reuse=false,true
    figures:
      road_grid_ideal: &switching
        caption: Vehicles on a road grid, on the ideal network.
        y: [first_result_s, first_result_median_s, recall, precision, overhead_messages]
        log: [first_result_s, first_result_median_s]
        x: mobile_query.history
        col: mobile_query.reuse
        hue: mobile_query
        where: {scenario: road_grid, network: ideal}
      road_grid_olsr: {<<: *switching, caption: The same on the contended radio., where: {scenario: road_grid, network: olsr}}
      sumo_ideal: {<<: *switching, caption: "SUMO's traffic, on the ideal network.", where: {scenario: sumo_grid, network: ideal}}
      sumo_olsr: {<<: *switching, caption: The same on the contended radio., where: {scenario: sumo_grid, network: olsr}}
  lookbacks:
    title: How far a range looks back
    overrides: ['mobile_query.lookback_s=10,30,60']
    figures:
      lookbacks:
        caption: Reactive, with history at the sources.
        y: [first_result_s, catch_up_s, recall, overhead_messages]
        x: mobile_query.lookback_s
        col: network
        hue: mobile_query
  overlaps:
    title: How much a reused range may differ
    overrides:
      - mobile_query.reuse=true
      - mobile_query.min_overlap=0.4,0.6,0.8,1
    figures:
      overlaps:
        caption: Reactive, with history at the sources. At 1, only equal ranges are reused.
        y: [reused_share, recall, precision, overhead_messages]
        x: mobile_query.min_overlap
        col: network
        hue: mobile_query
  markers:
    title: What waits for a progress marker
    overrides:
      - network=ideal
      - mobile_query.history=sources,brokers
      - mobile_query.reuse=false,true
      - middleware.marker_interval_s=0.5,2
    figures:
      markers:
        caption: Reactive, on the ideal network.
        y: [first_result_s, catch_up_s, overhead_messages]
        x: middleware.marker_interval_s
        col: mobile_query.reuse
        hue: mobile_query.history

variants:
  impatient: {title: A consumer waits only 1 s for a range to close, overrides: [mobile_query.patience_s=1]}

# The survey gives no figures for these, only directions. Each has a row for either network.
claims:
  - &history {claim: History shortens the time to the first result, section: "1.5", sweep: switching, metric: first_result_s, statistic: ratio,
     where: {mobile_query: reactive, mobile_query.reuse: false}, of: {mobile_query.history: sources}, against: {mobile_query.history: none},
     over: [scenario], direction: below}
  - {<<: *history, claim: History gives results that would be missed, metric: recall, statistic: difference, direction: above}
  - {claim: Preparing the next range shortens the time to the first result, section: "1.5", sweep: switching, metric: first_result_s, statistic: ratio,
     where: {mobile_query.history: sources, mobile_query.reuse: false}, of: {mobile_query: proactive}, against: {mobile_query: reactive},
     over: [scenario], direction: below}
  - {claim: A longer lookback takes longer to complete, section: "1.5", sweep: lookbacks, metric: catch_up_s, statistic: ratio,
     of: {mobile_query.lookback_s: 60}, against: {mobile_query.lookback_s: 10}, direction: above}
  - {claim: Reuse saves messages, section: "1.5", sweep: switching, metric: overhead_messages, statistic: ratio,
     where: {mobile_query: reactive, mobile_query.history: sources}, of: {mobile_query.reuse: true}, against: {mobile_query.reuse: false},
     over: [scenario], direction: below}
  - &relaxed {claim: Less accuracy lets more ranges be shared, section: "1.5", sweep: overlaps, metric: reused_share, statistic: difference,
     of: {mobile_query.min_overlap: 0.4}, against: {mobile_query.min_overlap: 0.8}, direction: above}
  - {<<: *relaxed, claim: That costs precision, metric: precision, direction: below}
  - {<<: *relaxed, claim: That costs recall, metric: recall, direction: below}

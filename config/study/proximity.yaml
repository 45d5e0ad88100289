# docs/studies/proximity.md gives the assumptions and explains the verdicts.
title: Events that are tied to places
paper: >-
  The thesis on STEAM, an event-based middleware for ad hoc networks (Trinity College Dublin), chapter 6
overrides:
  - network=ideal,radio
  - seed=range(1,6)

sweeps:
  layouts:
    title: The cost of an event
    overrides:
      - &layouts scenario=layout_a,layout_b,layout_c,layout_d,layout_e
      - &saturations scenario.nodes=61,121,181,241
      - proximity.radius_m=100,200,300,500,700
    figures:
      cost_ideal: &cost
        caption: Flooding on the ideal network. One of the nodes is the producer.
        y: [cost_per_event, delivery_ratio]
        x: proximity.radius_m
        col: scenario
        hue: scenario.nodes
        where: {network: ideal}
      cost_radio: {<<: *cost, caption: Flooding on the contended radio., where: {network: radio}}
  speeds:
    title: Consumers that move (A), and a producer that moves with its proximity (B)
    overrides:
      - scenario=layout_a,layout_b
      - scenario.speed=4.47,13.41,22.35,31.29  # 10, 30, 50 and 70 mph
      - proximity.radius_m=200,400
      - proximity.discovery_range_m=500  # so that a consumer knows of the larger one as it enters
    figures:
      speeds_ideal: &speeds
        caption: 120 consumers, on the ideal network.
        y: [cost_per_event, delivery_ratio]
        x: scenario.speed
        col: scenario
        hue: proximity.radius_m
        where: {network: ideal}
      speeds_radio: {<<: *speeds, caption: '120 consumers, on the contended radio.', where: {network: radio}}
  gossip:
    title: Gossip beyond 200 m
    overrides:
      - *layouts
      - *saturations
      - proximity.radius_m=500,700
      - proximity.gossip_probability=1,0.8
    figures:
      gossip_ideal: &gossip
        caption: Averaged over radii of 500 and 700 m, on the ideal network.
        y: [cost_per_event, delivery_ratio]
        x: scenario.nodes
        col: scenario
        hue: proximity.gossip_probability
        where: {network: ideal}
        over: [proximity.radius_m]
      gossip_radio: {<<: *gossip, caption: The same on the contended radio., where: {network: radio}}
  discovery:
    title: Discovery
    overrides:
      - scenario=layout_c,layout_d
      - proximity.radius_m=200,400
      - proximity.discovery_range_m=50,100,200,300,400,500,600
    figures:
      discovery_ideal: &discovery
        caption: 120 consumers, on the ideal network. The radio covers the smaller proximity.
        y: [discovery_cost, coverage, discovery_latency_s]
        x: proximity.discovery_range_m
        col: scenario
        hue: proximity.radius_m
        where: {network: ideal}
      discovery_radio: {<<: *discovery, caption: The same on the contended radio., where: {network: radio}}
  jitter:
    title: The wait before forwarding, which the thesis does not give
    overrides:
      - scenario=layout_d
      - proximity.radius_m=700
      - proximity.jitter_s=0,0.001,0.003,0.01
    figures:
      jitter:
        caption: 120 consumers, all in the proximity.
        y: [delivery_ratio, delay_mean_s]
        x: proximity.jitter_s
        hue: network
  crossing:
    title: A day at the crossing
    overrides:
      - scenario=crossing
      - proximity=light_subject,light_content,light_proximity,light_both
      - seed=1,2
      - &without_hops log.level=metrics
    figures:
      crossing:
        caption: 22,058 vehicles and 168,746 events, under each combination of filters.
        y: [proximity_deliveries, filtered_share, delivery_ratio, precision]
        x: proximity
        hue: network
  raising:
    title: The time to raise and deliver an event, with more event types and subscribers
    overrides:
      - &timed proximity=performance
      - *without_hops
      - scenario=layout_d
      - scenario.radius_m=100
      - scenario.nodes=2,31,61,91,121
      - proximity.idle_types=0,9,19,29,39
      - zip=[scenario.nodes,proximity.idle_types]
    figures:
      raising:
        caption: With 1, 10, 20, 30 and 40 event types. Each run gives its median, on the machine that ran it.
        y: &times [raise_us, deliver_us]
        x: scenario.nodes
        hue: network
  delivering:
    title: The same, with more subscriptions
    overrides:
      - *timed
      - *without_hops
      - scenario=layout_d
      - scenario.radius_m=100
      - scenario.nodes=2
      - proximity.idle_types=39
      - proximity.idle_subscriptions=0,9,19,29,39
    figures:
      delivering:
        caption: One consumer. Each run gives its median, on the machine that ran it.
        y: *times
        x: proximity.idle_subscriptions
        hue: network

# Each gives a row for either network, and counts once. "The same" and "flat" are taken as within 10 %, and as within 25 % for
# a time on this machine; a negligible loss as at most 2 %.
claims:
  - {claim: An event costs one message within radio range, section: 6.1.3, sweep: layouts, metric: cost_per_event, statistic: mean,
     where: {proximity.radius_m: 200}, each: &all [scenario, scenario.nodes], published: 1, accepted: [1, 1],
     exact: 'the producer broadcasts once, and nobody forwards'}
  - {claim: 'Beyond it, one more for each subscriber in the proximity', section: 6.1.3, sweep: layouts, metric: relays_per_consumer, statistic: mean,
     where: {proximity.radius_m: 500}, each: *all, published: 1, accepted: &same [0.9, 1.1]}
  - {claim: Cost grows with the proximity, section: 6.1.3, sweep: layouts, metric: cost_per_event, statistic: ratio,
     of: {proximity.radius_m: 700}, against: {proximity.radius_m: 300}, over: *all, direction: above}
  - {claim: Cost grows with the saturation, section: 6.1.3, sweep: layouts, metric: cost_per_event, statistic: ratio,
     where: {proximity.radius_m: 500}, of: {scenario.nodes: 241}, against: {scenario.nodes: 61}, over: [scenario], direction: above}
  - {claim: Flooding loses next to nothing, section: 6.1.3, sweep: layouts, metric: delivery_ratio, statistic: mean,
     each: [scenario, scenario.nodes, proximity.radius_m], published: 1, accepted: &negligible [0.98, 1]}
  - {claim: A moving proximity costs the same as a fixed one, section: 6.1.3, sweep: speeds, metric: cost_per_event, statistic: ratio,
     where: {proximity.radius_m: 400}, of: {scenario: layout_b}, against: {scenario: layout_a}, each: [scenario.speed], published: 1, accepted: *same}
  - {claim: Cost is the same at 70 mph as at 10, section: 6.1.3, sweep: speeds, metric: cost_per_event, statistic: ratio,
     where: {proximity.radius_m: 400}, of: {scenario.speed: 31.29}, against: {scenario.speed: 4.47}, published: 1, accepted: *same}
  - {claim: Gossip saves messages at 120 consumers, section: 6.1.3, sweep: gossip, metric: cost_per_event, statistic: reduction,
     where: {scenario.nodes: 121}, of: {proximity.gossip_probability: 0.8}, against: {proximity.gossip_probability: 1},
     over: &layouts_and_radii [scenario, proximity.radius_m], direction: above}
  - {claim: Gossip loses next to nothing at 120 consumers, section: 6.1.3, sweep: gossip, metric: delivery_ratio, statistic: mean,
     where: {scenario.nodes: 121, proximity.gossip_probability: 0.8}, each: *layouts_and_radii, published: 1, accepted: *negligible}
  - &sparse {claim: 'Gossip loses up to 30 % at 60 consumers, in C', section: 6.1.3, sweep: gossip, metric: delivery_ratio, statistic: mean,
     where: {scenario.nodes: 61, proximity.gossip_probability: 0.8}, of: {scenario: layout_c}, each: [proximity.radius_m], published: 0.7, accepted: [0.7, 0.98]}
  - {<<: *sparse, claim: 'Gossip loses up to 30 % at 60 consumers, in D', of: {scenario: layout_d}}
  - {<<: *sparse, claim: 'Gossip loses up to 30 % at 60 consumers, in E', of: {scenario: layout_e}}
  - {claim: Discovery cost is flat for one hop, section: 6.2.3, sweep: discovery, metric: discovery_cost, statistic: ratio,
     where: {proximity.radius_m: 200}, of: &far {proximity.discovery_range_m: 600}, against: &near {proximity.discovery_range_m: 50},
     each: [scenario], published: 1, accepted: *same, exact: &one_hop an announcement is one broadcast by the only sender}
  - {claim: Discovery cost grows with the discovery range for several hops, section: 6.2.3, sweep: discovery, metric: discovery_cost, statistic: ratio,
     where: {proximity.radius_m: 400}, of: *far, against: *near, over: [scenario], direction: above}
  - {claim: Coverage is full where the discovery range equals the proximity, section: 6.2.3, sweep: discovery, metric: coverage, statistic: mean,
     where: {proximity.radius_m: 400, proximity.discovery_range_m: 400}, each: [scenario], published: 1, accepted: *same}
  - {claim: Beyond that it stays at 100 % for one hop, section: 6.2.3, sweep: discovery, metric: coverage, statistic: mean,
     where: {proximity.radius_m: 200}, of: *far, each: [scenario], published: 1, accepted: *same, exact: *one_hop}
  - {claim: Beyond that it grows for several hops, section: 6.2.3, sweep: discovery, metric: coverage, statistic: ratio,
     where: {proximity.radius_m: 400}, of: *far, against: {proximity.discovery_range_m: 400}, over: [scenario], direction: above}
  - &filter {claim: The content filter cuts deliveries, section: 6.3.3, sweep: crossing, metric: proximity_deliveries, statistic: reduction,
     of: {proximity: light_content}, against: {proximity: light_subject}, published: 75, direction: above}
  - {<<: *filter, claim: The proximity cuts deliveries, of: {proximity: light_proximity}, published: 80}
  - {<<: *filter, claim: Both together cut deliveries, of: {proximity: light_both}, published: 95}
  - {claim: Raising takes the same time with 40 types and 120 subscribers as with one, section: 6.4.2, sweep: raising, metric: raise_us, statistic: ratio,
     of: {scenario.nodes: 121}, against: {scenario.nodes: 2}, published: 1, accepted: &same_time [0.8, 1.25]}
  - {claim: Delivering takes the same time with 40 subscriptions as with one, section: 6.4.2, sweep: delivering, metric: deliver_us, statistic: ratio,
     of: {proximity.idle_subscriptions: 39}, against: {proximity.idle_subscriptions: 0}, published: 1, accepted: *same_time}

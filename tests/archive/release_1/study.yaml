# A study as release 1 read it, with rows in as many tables as a small sweep fills.
title: Two placements
overrides:
  - scenario.trace=traces/setdest_30.ns2
  - scenario.pick=random
  - workload.rounds=2
  - queries.copies=2
  - queries.sinks=2
  - queries.share=true
  - queries.lifetime_s=25
  - placement=centralized,heuristic
  - seed=1,2
claims:
  - claim: The heuristic saves messages
    sweep: sweep
    metric: event_messages
    statistic: reduction
    of: {placement: heuristic}
    against: {placement: centralized}
    direction: above

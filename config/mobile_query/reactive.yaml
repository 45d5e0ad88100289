# @package _global_
# A range is asked for when its consumer switches to it; see docs/mobile_queries.md.
defaults:
  - override /scenario: road_grid
  - override /workload: roadside
  - override /query: nearby

buffer_s: inf
middleware: {marker_interval_s: 2}

mobile_query:
  consumers: 8  # labels, patterns, or how many of the nodes without a role
  sensors: null  # labels or patterns; null is the scenario's sources. Each reads every stream
  brokers: 3  # take the operators in turn from the root: labels, or the sink and the sensors nearest to it
  start_s: 60  # after the first reading
  range_m: 250  # the radius of the range of interest
  switch_m: 125  # a consumer that is this far from its range's centre takes a new one
  lookback_s: 30  # a range is also about the readings of so long before the switch
  history: sources  # who keeps past readings; or brokers, none
  history_s: 120  # for how long they are kept, and results for reuse
  proactive: false  # whether the next range is predicted, and asked for ahead
  lead_s: 10  # how long before a predicted switch its range is prepared
  reuse: false  # whether one computation may serve several consumers
  min_overlap: 0.8  # the share of its area that a prepared or reused range must have in common
  patience_s: 5  # for a range's closing marker, before the next is delivered; null never gives up
  abandon_s: 20  # a broker ends the range of a consumer to which it has had no route for so long
  location: {period_s: 1}

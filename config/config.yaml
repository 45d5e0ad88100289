# One run. Any key can be overridden or swept: see docs/running.md.
defaults:
  - _self_
  - scenario: lm_hd_rwp
  - network: olsr
  - placement: heuristic
  - workload: rounds
  - query: hs_lc  # after the workload, which `generated` overrides

seed: 1
buffer_s: 0  # how long an operator may hold an event while it waits for earlier ones: 0 to inf

query:
  sink: null  # a node's label; null is the scenario's sink
  start_s: 0  # it is about the readings from this long after the first
  end_s: null  # when it unsubscribes, on the same clock; null never does
  lead_s: null  # how long before its start it subscribes; null is scenario.subscription_s

queries:  # beside `query`
  others: []  # each with a text and any of the keys above, as [{text:"A -> B",sink:7,start_s:30}]
  copies: 0  # of `query`
  sinks: 1  # the copies take turns at its sink and further nodes, which the seed draws: this many in all
  gap_s: 0  # between the starts of copies
  lifetime_s: null  # of each copy
  share: false  # whether equal sub-queries that meet on a node run once

processing:
  event_s: 0  # of a node's one processor, for each event that an operator takes
  event_s_by_kind: {}  # in its place, as {leaf:0.001,then:0.02}; also aggregate, and, or, overlap
  speed_spread: 1  # each node's speed is drawn log-uniformly from 1/spread to spread
  speeds: {}  # or given by label, as {0:10}
  queue_events: null  # the most that wait for a node's processor; null is no bound
  buffer_events: null  # the most in an operator's tuple buffer
  partial_events: null  # the most that wait in an operator for a partner
  shedding: oldest  # which to drop past a bound; or newest, random, least_likely

middleware:
  resend_s: 1.0  # wait for an end-to-end acknowledgement, or for a route
  resend_jitter: 0.25  # each wait is drawn within this fraction of resend_s
  marker_interval_s: 1.0  # the least time from a channel's last message to a progress marker
  event_bytes: 64  # UDP payloads
  marker_bytes: 40
  ack_bytes: 28
  subscription_bytes: 80  # plus the operator's text

log:
  level: full  # metrics keeps totals in place of a row for each hop
  beacons: false  # a row for each routing packet and each of its receptions; they are always totalled

# One run. Any key can be overridden or swept: see docs/running.md.
defaults:
  - _self_
  - network: olsr
  - proximity: null  # events that are tied to places: see docs/proximity.md
  - scenario: lm_hd_rwp  # after those two, which some scenarios override
  - placement: heuristic
  - workload: rounds
  - query: hs_lc  # after the workload, which `generated` overrides
  - mobile_query: null  # the query's range follows its consumer: see docs/mobile_queries.md
  - adaptation: none  # when operators move, and how: see docs/adaptation.md
  - migration: freeze
  - transport: adaptive  # how messages get through: see docs/transport.md
  - cep: progress  # the other components of a node: see docs/components.md
  - splitting: operators
  - activation: largest_first
  - resource_manager: thresholds
  - data_store: volatile
  - dispatcher: first_copy

seed: 1
buffer_s: .inf  # how long an operator may hold an event while it waits for earlier ones; less is inexact
linger_s: null  # ends a run this long after its readings are over and all expected events are notified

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

objective:  # what policies minimise, as weights; see docs/placement.md
  usage: 1
  delay: 0
  energy: 0
  load: 0
  hop_s: 0.001  # the delay that a plan reckons with for a hop
  rates: declared  # or measured, by the hosts of a query that adapts
  passing: 0.5  # the share of its input events that a filter or any inner operator is declared to pass on
  declared_hz: {}  # events a second in place of that, by stream or operator number, as {A:10,2:0.1}
  window_s: 30  # over which rates are measured

constraints:
  pinned: {}  # nodes' labels by the number of an operator of `query`, as {2:7}
  capacity: null  # the most operators of one query on a node
  capacities: {}  # in its place, by label, as {0:0,7:null}
  delay_s: null  # the longest way from a source to the sink, by objective.hop_s and processing

processing:
  event_s: 0  # of a node's one processor, for each event that an operator takes
  event_s_by_kind: {}  # in its place, as {leaf:0.001,then:0.02}; also aggregate, and, or, overlap
  speed_spread: 1  # each node's speed is drawn log-uniformly from 1/spread to spread
  speeds: {}  # or given by label, as {0:10}
  queue_events: null  # the most that wait for a node's processor; null is no bound
  buffer_events: null  # the most in an operator's tuple buffer
  partial_events: null  # the most that wait in an operator for a partner
  shedding: oldest  # which to drop past a bound; or newest, random, least_likely

resources:  # see docs/faults.md
  battery_j: null  # of each node; null never runs flat
  batteries: {}  # in its place, by label, as {0:null,7:20}
  sending_w: 1.14  # while the node sends a frame
  receiving_w: 0.939  # while one reaches it, whomever it is for
  processing_w: 1.0  # while its processor works, which needs processing.event_s
  idle_w: 0  # all the time that it is up, beside those
  memory_bytes: null  # for the events in a node's active operators; null is no bound
  memories: {}  # in its place, by label
  retry_s: 1.0  # between tries to resume a deactivated operator

faults:  # times count from the first reading
  scripted: []  # as [{kind:crash,node:7,at_s:30,for_s:60}]; also outage, with or without `other`, and scarcity
  crash_every_s: null  # the mean time that a node is up between drawn crashes
  crash_for_s: 60  # null never restarts
  crashing: relays  # all but the sink and the sources; or all_but_sink, all
  outage_every_s: null  # the same for each pair of nodes
  outage_for_s: 10

middleware:
  resend_s: 1.0  # the least wait for an acknowledgement; with transport=fixed_timer, each wait
  resend_jitter: 0.25  # each wait is drawn within this fraction of resend_s
  marker_interval_s: 1.0  # the least time from a channel's last message to a progress marker
  placement_patience_s: 50  # for a route that a policy needs: most of a subscription phase. null is for ever
  without_route: stay  # after that, operators run on the node that they have reached; or give_up
  planning_s: 30  # the longest that a policy's protocol runs
  answer_s: 3  # and that it waits for another node
  event_bytes: 64  # UDP payloads
  marker_bytes: 40
  ack_bytes: 28
  subscription_bytes: 80  # plus the operator's text

log:
  level: full  # metrics keeps totals in place of a row for each hop
  beacons: false  # a row for each routing packet and each of its receptions; they are always totalled

# One producer warns those around it; see docs/proximity.md. Times count from the first event.
duration_s: 10  # for which events are raised

# An event type, and who raises it.
subject: warning  # the event type's name
content:  # each is {low:0,high:1}, {among:[red,green]}, or the producer's `location` or `time`
  value: {low: 0, high: 100}
  place: location
producers: null  # labels, or patterns such as bus*; null is the scenario's sink
period_s: 1  # between a producer's events
start_s: 0  # of raising events; announcing begins this long into the subscription phase
end_s: null  # of raising and announcing; null is the end of duration_s
routing: automatic  # one hop where the radio covers the proximity; or single_hop, multi_hop
order: unordered  # or fifo, causal, total
persistence: 0  # how many events the producer keeps for those who missed them
expiry_s: null  # an older event is neither delivered nor forwarded

# Its proximity.
shape: circle  # or rectangle
radius_m: 200  # of a circle
width_m: null  # of a rectangle; null is twice the radius
height_m: null  # of a rectangle; null is twice the radius
reference: null  # the anchor's place in a rectangle, from its lower left corner; null is the centre
moving: false  # whether the anchor is the producer, wherever that goes
at: null  # a fixed anchor, as [x,y]; null is where the producer is when it first announces

# Who subscribes.
consumers: null  # as producers; null is every other node
filter: ''  # as `value > 50 and place decreases`; also increases, within 100, beyond 100
subscribe_s: null  # null is at the start of the scenario's subscription phase
unsubscribe_s: null  # null is never

others: []  # further entries, each with the keys above in which it differs

# Every node's service.
discovery_range_m: null  # from an anchor; null discovers a proximity on being in it
discovery_ranges: {}  # in its place, by label, as {7:600}

# For timing the service on this machine.
timed: false  # whether timings.csv gets raise_us and deliver_us
idle_types: 0  # that each producer announces, and never raises
idle_subscriptions: 0  # that each consumer has to those

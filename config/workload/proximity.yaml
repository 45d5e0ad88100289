# A stream is the proximity events that its source is delivered; see docs/proximity.md.
defaults: [_readings, _self_]
kind: proximity
subjects: {}  # by stream, as {A:warning}; else a stream reads the subject of its own name
nodes: {}  # that subscribe, by stream; else the scenario's source of that stream, or its sink
filters: {}  # of those subscriptions, by stream, as {A:"place within 100"}
wait_s: 0.5  # after its raising, an event is passed on; if it comes later, it is dropped

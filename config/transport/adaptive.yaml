# End to end, with timers that follow the round trip. Further keys: _common.yaml.
defaults: [_common, _self_]
kind: adaptive
ack_delay_s: 2  # the longest that an acknowledgement waits, to cover more or to ride on a message
max_timeout_s: 16  # to which the time between resends backs off
carried_timeout_s: 300  # the least time to a resend, where messages are carried
window: 16  # unacknowledged messages to one node; it opens further while nothing queues up

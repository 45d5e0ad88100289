# One run. Any key can be overridden or swept: see docs/running.md.
defaults:
  - _self_
  - scenario: lm_hd_rwp
  - network: olsr
  - placement: heuristic
  - query: hs_lc
  - workload: rounds

seed: 1
buffer_s: 0  # how long an operator may hold an event while it waits for earlier ones: 0 to inf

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

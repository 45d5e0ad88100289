# What the adaptations share; see docs/adaptation.md.
hold_s: 20  # the least time between two plans, and between two moves of an operator
failure_s: 30  # without a route to a host, until the sink places its operators anew; null never does
replay_s: .inf  # the most that sources then replay
report_s: 10  # the least time between a host's reports on an operator

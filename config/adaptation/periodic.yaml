# The policy is asked again at fixed intervals.
defaults: [_damping, _self_]
kind: periodic
period_s: 60
min_gain: 0.1  # the share of the cost that a new plan must save

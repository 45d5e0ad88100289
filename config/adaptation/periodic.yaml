# The policy is asked again at fixed intervals.
defaults: [_damping, _self_]
kind: periodic

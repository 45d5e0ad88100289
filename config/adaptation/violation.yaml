# Hosts report their distances, and the policy is asked again while constraints.delay_s is broken.
defaults: [_damping, _self_]
kind: violation
min_gain: 0.1  # the share of the cost that a new plan must save, unless it mends that

# Hosts report their distances, and the policy is asked again when the cost has risen.
defaults: [_damping, _self_]
kind: threshold
rise: 0.2  # by this share, over its lowest since the last plan
min_gain: 0.1  # the share of the cost that a new plan must save

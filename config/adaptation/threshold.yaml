# Hosts report their distances, and the policy is asked again when the cost has risen.
defaults: [_damping, _self_]
kind: threshold

# Hosts report their distances, and the policy is asked again while constraints.delay_s is broken.
defaults: [_damping, _self_]
kind: violation

# A new random direction every step.
defaults: [_area, _self_]
kind: random_walk

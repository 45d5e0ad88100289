# A new random direction every step. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: random_walk
step_s: 20

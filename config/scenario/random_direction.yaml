# From wall to wall. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: random_direction
pause_s: 0

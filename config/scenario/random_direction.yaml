# From wall to wall.
defaults: [_area, _self_]
kind: random_direction

# Speed and direction drift smoothly. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: gauss_markov
step_s: 5
memory: 0.75  # the correlation of successive steps: 0 is memoryless, 1 a straight line
speed_spread: 0.2  # standard deviation, as a fraction of speed
direction_spread: 0.8  # standard deviation, in radians

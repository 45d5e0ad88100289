# Every source reads once a period. Further keys: _sensors.yaml.
defaults: [_sensors, _self_]
kind: periodic
staggered: true  # each source starts at a random point of the period; false has all read at once

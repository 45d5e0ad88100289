# Exponential gaps between a source's readings. Further keys: _sensors.yaml.
defaults: [_sensors, _self_]
kind: poisson

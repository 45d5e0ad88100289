# Exponential gaps between a source's readings.
defaults: [_sensors, _self_]
kind: poisson

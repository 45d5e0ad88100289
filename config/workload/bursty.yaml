# Bursts and pauses, at the same mean rate as the others.
defaults: [_sensors, _self_]
kind: bursty

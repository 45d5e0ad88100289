# Bursts and pauses, at the same mean rate as the others. Further keys: _sensors.yaml.
defaults: [_sensors, _self_]
kind: bursty
burst_s: 2  # mean lengths
pause_s: 18

# Each round completes each query once.
defaults: [_readings, _self_]
kind: rounds

# Each round completes each query once.
defaults: [_readings, _self_]
kind: rounds
rounds: 30
period_s: 1.0  # between a source's readings

# Each round completes the query once.
kind: rounds
rounds: 5
period_s: 1.0  # between a source's readings

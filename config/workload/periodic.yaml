# Uniformly random values, whatever the query's filters.
kind: periodic
duration_s: 60
period_s: 1.0
low: 0
high: 100
staggered: false  # true starts each source at a random point of the period

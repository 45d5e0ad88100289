# Exponential gaps between a source's readings.
kind: poisson

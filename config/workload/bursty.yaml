# Bursts and pauses, at the same mean rate as the others.
kind: bursty

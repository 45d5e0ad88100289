# End to end, with timers that follow the round trip.
kind: adaptive

# A moving operator loses its state.
kind: drop

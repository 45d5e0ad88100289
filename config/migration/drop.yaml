# A moving operator loses its state.
kind: drop
state_bytes: 0  # of an operator, beside the events that it holds; here only the bounds count it

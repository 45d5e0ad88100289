# A moving operator runs on until a copy of it does.
kind: side_by_side
state_bytes: 0  # of an operator, beside the events that it holds

# The new host fetches the events that a moving operator holds from the nodes that made them.
kind: rebuild
state_bytes: 0  # of an operator, beside the events that it holds; here only the bounds count it
release_events: 32  # that an operator takes before it tells their makers which it is done with; null never does

# A moving operator stops, its state travels, and it resumes.
kind: freeze
state_bytes: 0  # of an operator, beside the events that it holds

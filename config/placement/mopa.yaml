# Operators settle at geometric medians, and then give way to constraints.delay_s.
kind: mopa

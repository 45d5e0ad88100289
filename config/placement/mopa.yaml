# Operators settle at geometric medians, and then give way to constraints.delay_s.
defaults: [_coordinates, _self_]
kind: mopa

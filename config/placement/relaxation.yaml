# Operators settle as on springs, and take the least loaded node nearby.
defaults: [_coordinates, _self_]
kind: relaxation

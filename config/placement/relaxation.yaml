# Operators settle as on springs, and take the least loaded node nearby.
kind: relaxation

# High selectivity, high complexity: subscription 5.4 of the placement thesis.
# A pair's own window keeps a block that lost a reading from running on into the next round.
text: >-
  (A[value > 30]{20} & B[value > 30]{20} within 19s)
  -> (C[value > 30]{20} & D[value > 30]{20} within 19s)
  -> (E[value > 30]{20} & F[value > 30]{20} within 19s)
  within 59s

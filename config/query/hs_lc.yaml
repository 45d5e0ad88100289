# High selectivity, low complexity: subscription 5.2 of the placement thesis.
# A leaf's own window keeps a block that lost a reading from running on into the next round.
text: >-
  (A[value > 30]{20} within 19s) -> (C[value > 30]{20} within 19s) within 39s

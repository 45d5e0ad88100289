# Mixed selectivity, high complexity: subscription 5.6 of the placement thesis.
text: >-
  (C[value > 30] & D[value > 30]) | (E[value > 30] & F[value > 30]) within 1s

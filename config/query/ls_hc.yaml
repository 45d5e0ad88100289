# Low selectivity, high complexity: subscription 5.3 of the placement thesis.
text: >-
  (A[value > 30] | B[value > 30] | C[value > 30] | D[value > 30]) | (E[value > 30] | F[value > 30])
  within 1s

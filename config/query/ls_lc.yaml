# Low selectivity, low complexity: subscription 5.1 of the placement thesis.
text: >-
  A[value > 30] | B[value > 30] within 1s

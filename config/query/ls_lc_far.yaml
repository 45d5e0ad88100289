# Low selectivity, low complexity, far from the sink: subscription 5.5 of the placement thesis.
text: >-
  D[value > 30] | E[value > 30] within 1s

# For mobile queries: every pair of high readings, from any sensors in the range.
text: >-
  A[value > 70] -> B[value > 70] within 10s select each reuse

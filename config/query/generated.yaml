# @package _global_
# A full tree whose filters are set to give a selectivity; see docs/models.md#generated-queries.
defaults:
  - override /workload: poisson

query:
  text: null  # dcep writes it
  complexity: 2  # levels of the tree, with the leaves
  selectivity: 5  # readings per complex event
  fan_in: 2  # inputs of each operator
  operators: [and, or]  # by level from the root down, in turn; also then
  within_s: 120  # its window
  select: last  # or first, each
  consumption: reuse  # or consume

# @package _global_
# No markers: an event waits until it is buffer_s old, for each level of the tree up to its operator.
cep: {kind: slack}
buffer_s: 1  # it cannot be endless

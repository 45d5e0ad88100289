# No markers: an event waits until it is buffer_s old, for each level of the tree up to its operator.
kind: slack

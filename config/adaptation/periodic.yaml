# The policy is asked again at fixed intervals.
kind: periodic

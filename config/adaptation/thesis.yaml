# The placement thesis's algorithm 3: a host sends an operator on towards its children.
kind: thesis

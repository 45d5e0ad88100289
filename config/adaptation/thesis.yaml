# The placement thesis's algorithm 3: a host sends an operator on towards its children.
defaults: [_damping, _self_]
kind: thesis

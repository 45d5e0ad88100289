# Low mobility, high density: a static chain in which only neighbours hear each other.
defaults: [_phases, _self_]
kind: chain
# How far along the chain each source is: with 20 nodes, at 1, 2, 4, 8, 12 and 19 hops.
sources_along: {A: 0.05, B: 0.1, C: 0.2, D: 0.42, E: 0.63, F: 1}

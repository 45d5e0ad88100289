# Speed and direction drift smoothly.
defaults: [_area, _self_]
kind: gauss_markov

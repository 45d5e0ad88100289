# Along a grid of streets.
defaults: [_area, _self_]
kind: manhattan

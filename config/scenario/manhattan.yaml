# Along a grid of streets. Further keys: _area.yaml.
defaults: [_area, _self_]
kind: manhattan
blocks_x: 5
blocks_y: 3
turn_probability: 0.5  # at a crossing, to either side

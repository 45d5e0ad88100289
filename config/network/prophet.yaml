# Copies go to nodes that are likelier to reach the destination. Further keys: _carrying.yaml.
defaults: [_carrying, _self_]
kind: prophet
encounter: 0.75  # a meeting takes the chance of reaching that node this far towards 1
transitivity: 0.25  # the weight of a neighbour's chances
ageing: 0.98  # chances shrink by this factor in each unit_s
unit_s: 30  # neighbours also exchange their chances this often

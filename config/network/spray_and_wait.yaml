# A fixed number of copies, which then wait to meet the destination. Further keys: _carrying.yaml.
defaults: [_carrying, _self_]
kind: spray_and_wait
copies: 8  # with the origin's
binary: true  # a node hands over half of its copies; false has the origin hand out one at a time

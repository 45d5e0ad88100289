# Store, carry and forward: a fixed number of copies, which then wait to meet the destination.
defaults: [_carrying, _self_]
kind: spray_and_wait

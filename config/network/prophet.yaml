# Store, carry and forward: copies go to nodes that are likelier to reach the destination.
defaults: [_carrying, _self_]
kind: prophet

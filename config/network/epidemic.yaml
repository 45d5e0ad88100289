# Store, carry and forward: every node gets a copy of every message.
defaults: [_carrying, _self_]
kind: epidemic

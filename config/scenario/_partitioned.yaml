# What the scenarios share in which messages have to be carried.
defaults: [_area, _self_]
connected_start: false
neighbour_at_start: true
subscription_s: null  # as long as a node takes to cross width_m four times
drain_s: 2800

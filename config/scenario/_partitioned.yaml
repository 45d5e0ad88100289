# What the scenarios share in which messages have to be carried.
defaults: [_area, _self_]
connected_start: false
neighbour_at_start: true
drain_s: 2800

# What the scenarios share in which messages have to be carried.
defaults: [_area, _self_]
connected_start: false
neighbour_at_start: true  # redraw the movement until a mobile node is beside the sink when it subscribes
drain_s: 2800

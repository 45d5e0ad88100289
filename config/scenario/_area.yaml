# What the mobility models share: the placement thesis's ruins, with a sink and sources that stand still.
defaults: [_phases, _self_]
nodes: 30  # with the sink and the sources
speed: 0.25  # m/s; 0 gives a static random layout
width_m: 100
height_m: 60
range_m: 20
sink_at: [12, 30]
sources_at: {A: [24, 36], B: [38, 16], C: [44, 44], D: [80, 46], E: [84, 16], F: [62, 18]}
connected_start: true  # redraw the movement until the sink reaches every source when it subscribes
neighbour_at_start: false  # or until a mobile node is beside the sink then

# Low mobility, high density: rescue workers on foot among ruins.
kind: random_waypoint
nodes: 30  # with the sink and the sources
speed: 0.25  # m/s; 0 gives a static random layout
pause_s: 0
width_m: 100
height_m: 60
range_m: 20
sink_at: [12, 30]
sources_at: {A: [24, 36], B: [38, 16], C: [44, 44], D: [80, 46], E: [84, 16], F: [62, 18]}
connected_start: true  # redraw the movement until the sink reaches every source when it subscribes
warmup_s: 30  # routing alone
subscription_s: 60  # from the subscription to the first reading
drain_s: 600  # the longest that a run goes on after its readings

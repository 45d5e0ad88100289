# Vehicles on streets 180 m apart, with a roadside sensor at each crossing. Keys as in manhattan.yaml.
kind: manhattan
nodes: 37  # the sink, 20 sensors and 16 vehicles
speed: 10
width_m: 720
height_m: 540
blocks_x: 4
blocks_y: 3
turn_probability: 0.5
range_m: 250
sink_at: [360, 270]
sources_at: {
  A0: [0, 0], A1: [180, 0], A2: [360, 0], A3: [540, 0], A4: [720, 0],
  B0: [0, 180], B1: [180, 180], B2: [360, 180], B3: [540, 180], B4: [720, 180],
  C0: [0, 360], C1: [180, 360], C2: [360, 360], C3: [540, 360], C4: [720, 360],
  D0: [0, 540], D1: [180, 540], D2: [360, 540], D3: [540, 540], D4: [720, 540],
}
connected_start: false
neighbour_at_start: false
warmup_s: 30
subscription_s: 0
drain_s: 30

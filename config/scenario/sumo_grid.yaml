# The same streets and sensors as road_grid, with the traffic of SUMO.
defaults: [trace, _self_]
trace: traces/sumo_grid.xml.gz
sink_at: [360, 270]
sources_at: {
  A: [0, 0], B: [180, 0], C: [360, 0], D: [540, 0], E: [720, 0],
  F: [0, 180], G: [180, 180], H: [360, 180], I: [540, 180], J: [720, 180],
  K: [0, 360], L: [180, 360], M: [360, 360], N: [540, 360], O: [720, 360],
  P: [0, 540], Q: [180, 540], R: [360, 540], S: [540, 540], T: [720, 540],
}
subscription_s: 0
drain_s: 30

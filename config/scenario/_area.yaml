# Where the sources stand in the placement thesis's ruins. It is here so that an option can add to it.
defaults: [_phases, _self_]
sources_at: {A: [24, 36], B: [38, 16], C: [44, 44], D: [80, 46], E: [84, 16], F: [62, 18]}

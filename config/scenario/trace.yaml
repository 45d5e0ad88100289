# Replays movement or contacts from a file, or a folder of files; see docs/traces.md.
defaults: [_phases, _reading, _self_]
kind: trace
trace: null  # its path
range_m: 250  # ns-2's default; a contact trace needs none
start_s: null  # where in the file the run begins, in its seconds or as 2026-01-26T16:00; null is its start
end_s: null  # after this, nodes rest and contacts cease; null plays it all
speed_factor: 1  # 2 plays it twice as fast
nodes: null  # a list of labels, or how many to draw by the seed; null takes all

sink: null  # a node's label
sources: null  # [7,12] for streams A and B, or {A:7,B:12}
sink_at: null  # or add a node that stands at [x,y], or at {latitude:53.4,longitude:-2.9}
sources_at: null  # as {A:[x,y],B:[x,y]}
pick: longest_present  # or random, by the seed: the sink if none is given, and sources A to F if none is
pick_over_s: 600  # presence counts over this much of the run; ties go by the rest of the trace

# Replays an ns-2 movement file.
kind: trace
trace: null  # its path
start_s: 0  # the time in the file at which the run begins
range_m: 250  # ns-2's default
sink: null  # a node's number in the file; null takes the lowest
sources: null  # [7,12] for streams A and B, or {A:7,B:12}; null takes the six lowest besides the sink
warmup_s: 30  # routing alone
subscription_s: 60  # from the subscription to the first reading
drain_s: 600  # the longest that a run goes on after its readings

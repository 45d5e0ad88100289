# 802.11b radios under OLSR, frame by frame; see docs/network.md. The range is scenario.range_m.
kind: olsr
data_rate_mbps: 11        # of data frames and their ACKs: 1, 2, 5.5 or 11
broadcast_rate_mbps: 1    # of OLSR's beacons, and of proximity events
queue_packets: 500        # per node; a packet that finds the queue full is dropped
queue_lifetime_s: 0.5     # and so is one that has waited this long
max_attempts: 7           # transmissions of a data frame, the first included
hop_limit: 64             # IP's time to live
hello_interval_s: 2       # a neighbour is held for three of these; jitter is up to a quarter of one
tc_interval_s: 5          # topology is held for three of these
link_feedback: false      # drop a neighbour as soon as a frame to it runs out of attempts
edge_loss: 0              # chance that a frame fades out at the edge of range; 0 is the unit disk
path_loss_exponent: 3     # how steeply that chance falls towards the sender

# Point-to-point cables between the scenario's nodes, whatever their positions; see docs/models.md.
kind: wired
topology: chain  # or star (around the first node), grid (row by row) or edges
edges: null  # a file with a link on each line; naming one chooses topology=edges
columns: null  # of a grid; null makes it as square as can be
rate_mbps: 100  # in each direction
delay_s: 0.001
queue_packets: 100  # that may wait at each end, beside the one being sent

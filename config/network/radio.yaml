# The 802.11b of `olsr` with no routing, for proximity events: it only broadcasts. Keys as in olsr.yaml.
kind: radio
broadcast_rate_mbps: 1
queue_packets: 500
queue_lifetime_s: 0.5
edge_loss: 0
path_loss_exponent: 3

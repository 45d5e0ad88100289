# Each relay takes custody. The keys of adaptive.yaml hold for each hop.
defaults: [adaptive, _self_]
kind: hop_by_hop
custody_timeout_s: 30  # the least time until an origin resends what a relay may have lost

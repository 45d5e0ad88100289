# Each relay takes custody. The keys of `adaptive` hold for each hop.
kind: hop_by_hop

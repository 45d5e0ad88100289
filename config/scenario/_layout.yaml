# What STEAM's layouts share: consumers in a disc around one producer, node 0.
kind: layout
range_m: 200
warmup_s: 0
subscription_s: 3
drain_s: 1

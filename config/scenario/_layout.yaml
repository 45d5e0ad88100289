# What STEAM's layouts share: consumers in a disc around one producer, node 0.
kind: layout
nodes: 121  # with the producer
radius_m: 700
range_m: 200
speed: 0  # m/s, on a road
movers: consumers  # or the producer
route_m: 400  # in the middle of the road, along which a producer that moves goes to and fro
warmup_s: 0
subscription_s: 3
drain_s: 1

"""Routing protocols in plain Python, on the compiled radios. docs/own_routing.md describes them.

contents   a packet's content, of which each receiver gets a copy
node       one node, as its protocol sees it
protocol   a protocol's keys and methods; `networks.routed` makes it a kind of network
links      what HELLOs tell a node of its neighbours
routes     the answers to the layers above
layer      all nodes' packets, on the radios
"""

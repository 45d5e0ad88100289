"""Delay-tolerant networking: store, carry and forward. docs/carrying.md describes the protocol.

store     the bundles that a node carries, and what a router decides; the protocols are in `networks.dtn`
carrier   what neighbours tell each other, and one node's side of that
layer     all nodes' carriers, on the radios
"""

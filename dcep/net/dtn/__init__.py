"""Store, carry and forward, over the kernel's radio. docs/carrying.md describes the protocol.

bundles, store   the messages that are carried, and one node's bounded share of them
router           what a routing policy decides; the policies are in `dcep.net.networks`
frames, carrier  what neighbours tell each other, and one node's side of that
network          all nodes as a `Network`
"""

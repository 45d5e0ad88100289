"""Wires and cellular links beside any radio network, as one `Network`.

settings   the block `backhaul`, and the wires and coverage that follow from it
routes     the way that a datagram takes from each node, by what that node knows
roaming    the signalling by which they know it: adverts, registrations and handovers
layer      the network itself, which forwards from one kind of link to the next
hops       its log, in which a datagram has one id and rising hop numbers
truth      the ways that settled routes would take. An oracle
"""

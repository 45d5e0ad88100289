"""What runs on a node, on SimPy's clock. Each line imports only those below it.

overlay, node     all nodes of a run; one node, which hands each message to the part that it is for
sink              the queries that a node has issued
adapting/         moves operators when a trigger says so, and outlives failed hosts
reconfiguring/    switches a query's policy and routing when the mobility class changes
placing/          asks a policy, runs its protocol, and sends the subscriptions
hosting/          runs a node's operators and sources, and the channels between them
transport, wire   resends until acknowledged; a payload's size and its row in the log
context           what the nodes of a run share
devices           nodes as hardware, which suffer faults
components/       the choices that a config makes for every node
power, medium     which nodes are up, and their energy; the clock and the network
messages, records and settings are plain data.
"""

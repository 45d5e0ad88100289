"""A node's stack below its applications. It knows nothing of what a payload means.

    stack, node   all nodes, and what an application sees of its own
    transport     reliable delivery
    sockets       datagrams and broadcasts by port, run beside the `scheduler`
    networks      the kinds of `network=`, which put together what follows
    network       the interfaces of a network and of its routing
    routed        routing protocols in plain Python, on top of the radios
    dtn           store, carry and forward, on top of the radios
    own           what the protocols of those two know of their own node
    olsr, aodv    compiled routing protocols
    wifi          the compiled channel, MAC and forwarding

A new protocol is a `RoutingProtocol` or a `CarryingProtocol` in one file: see docs/own_routing.md.
For OLSR's speed, write a package like `olsr` against `wifi/routing.py`, a kind like `Olsr` in a module of
`networks`, and a file in config/network. `aodv` is an example that holds packets. The fixture in
tests/net/wifi/interpreted.py runs a protocol without compiling.
"""

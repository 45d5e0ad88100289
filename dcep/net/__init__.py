"""A node's stack below its applications. It knows nothing of what a payload means.

    stack, node   all nodes, and what an application sees of its own
    transport     reliable delivery
    sockets       datagrams and broadcasts by port, run beside the `scheduler`
    networks      the kinds of `network=`, which put together what follows
    network       the interfaces of a network and of its routing
    dtn           store, carry and forward, on top of the radios
    olsr          a routing protocol
    wifi          the compiled channel, MAC and forwarding

To add a routing protocol, write a package like `olsr` against `wifi/routing.py`, a kind like `Olsr` in a
module of `networks`, and a file in config/network. tests/net/wifi/on_demand.py is a small example, and
the fixture `interpreted` beside it runs a protocol without compiling. Policies that call `View.route`, as the
default one does, need a `LinkStateRouting`.
To add a DTN router, write a kind like `Epidemic` in `networks/dtn.py`.
"""

"""802.11b and OLSR, simulated frame by frame in compiled code. docs/network.md describes the model.

Each module uses only those before it:

    compiler, state          how Python classes become tables, and the tables
    timers, draws            the event heap and the random streams
    notices, packets         what Python is told of; packet storage and the log
    modulation, radio, mac   what survives interference, who decodes a frame, and who may send one
    messages                 OLSR's messages, shared by all who hold them
    relays, neighbours       MPR selection; link sensing and expiry
    flooding, routes         sending and receiving beacons; each node's routing table
    engine                   forwarding, the event loop and the entry points
    tables, network          the Python side: allocation, growth and the `Network` interface
"""


def compile_kernel() -> None:
    """Compiles every entry point into Numba's cache, or loads it from there."""
    from dcep.net.wifi.engine import entry_points

    entry_points()

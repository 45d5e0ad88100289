"""802.11 radios, simulated frame by frame in compiled code. docs/network.md describes the model.

Each module uses only those before it:

    compiler, state   how Python classes become tables, and the tables
    events            the event heap and the random streams
    routing           all that the rest knows of a routing protocol
    packets           packet storage, the log, and what Python is told of
    dsss, ofdm        the timing and error rates of 802.11b, and of 802.11a and p
    curves, medium    functions as tables, and those that a run's `phy` comes to
    channel, power    who decodes a frame: on the unit disk, and by received power
    mac               who may send one
    engine            forwarding, the event loop and the entry points
    network           the Python side: allocation, growth and the `Network` interface
    upper             what a layer in Python builds on, to hear of single frames and to keep timers
"""

"""Reliable delivery of opaque payloads over a network that loses, repeats and reorders datagrams.

A transport is a state machine: messages, segments and the ringing of timers go in, and all that it does goes
through its `Endpoint`. Each kind is one module here and one file in config/transport.
"""

"""Distributed complex event processing over mobile networks, simulated."""

__version__ = "0.1.0"

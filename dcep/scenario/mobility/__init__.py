"""Scenarios: how nodes move, and which are the sink and the sources. One module per kind."""

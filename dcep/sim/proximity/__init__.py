"""Proximity events in a run."""

"""Continuous queries in a run."""

"""Runs of standing queries: their config, their ground truth, and the bounds on their usage."""

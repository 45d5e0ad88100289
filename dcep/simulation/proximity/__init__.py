"""Runs with proximity events: their config, what they script, and what should be delivered."""

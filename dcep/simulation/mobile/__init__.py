"""Runs of mobile queries: their config, their parts, and what each range should yield."""

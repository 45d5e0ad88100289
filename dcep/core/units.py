"""Simulated time is an integer count of nanoseconds."""

SECOND = 1_000_000_000
NEVER = 2**62  # later than any run, with room to add a duration in 64 bits

MAX_NODES = 100_000
MAX_SECONDS = 10_000_000  # 115 days


def nanoseconds(seconds: float) -> int:
    return round(min(seconds * SECOND, NEVER))

"""Events that are tied to places, after STEAM."""

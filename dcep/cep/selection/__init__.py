"""`select NAME`: which partners an event is matched with. Each module is a `policies.Selection`."""

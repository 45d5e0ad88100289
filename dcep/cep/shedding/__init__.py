"""What a node drops when it has no room. Each module is a `policies.Shedding`."""

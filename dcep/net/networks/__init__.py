"""From a link timeline to a datagram service and each node's view of routes. Knows nothing of CEP."""

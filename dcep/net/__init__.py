"""A node's stack below its applications. It knows nothing of what a payload means."""

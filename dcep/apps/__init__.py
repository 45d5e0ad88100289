"""What runs on a node: continuous queries, range queries and proximity events."""

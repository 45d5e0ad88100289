"""What runs on a node, on SimPy's clock."""

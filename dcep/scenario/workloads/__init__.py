"""What the sources read. One module per kind."""

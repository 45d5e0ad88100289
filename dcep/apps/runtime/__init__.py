"""What continuous and range queries share: operators, the channels between them, and planning."""

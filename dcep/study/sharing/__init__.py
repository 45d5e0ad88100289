"""Archives between people: packing, verifying, comparing and reading them."""

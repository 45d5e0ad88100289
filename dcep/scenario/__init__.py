"""What a run takes place in: movement, link times, readings and faults."""

"""Range queries in a run."""

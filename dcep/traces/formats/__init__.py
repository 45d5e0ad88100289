"""The built-in members of the family `TraceFormat`."""

"""Time, random streams, settings and plain types. It knows nothing of the other packages."""

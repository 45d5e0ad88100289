"""From overrides and study files to planned, cached and archived runs."""

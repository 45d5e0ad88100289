"""File readers. A module here that defines `FORMAT` is a format; docs/traces.md says how to add one."""

"""File readers. Each `Format` that a module here defines is a format; docs/traces.md says how to add one."""

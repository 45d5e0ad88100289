"""Policies that are not packaged: `finding`, `importing` and `loading` one, and their config `field`."""

"""Replays movement and datagrams in dcep and in ns-3, to compare them. See docs/validation.md."""
